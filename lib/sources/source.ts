import type { Branch } from "@/lib/model/project";

/** A branch, or a tag in its place. A commit wins over it. With neither, the remote's default branch. */
export interface Wanted {
  branch?: string;
  commit?: string;
}

/** Of a checkout that has only part of its commit. Read it through `watchReading` or `reaching`. */
interface Sparse {
  /** At and under each of these, the checkout is as the commit is. */
  paths: string[];
  /** Another checkout of the commit, which has these paths too. */
  widen(more: string[]): Promise<Checkout>;
  /** Has the next checkout for the same manifests start with these paths. */
  remember?: (used: string[]) => Promise<void>;
}

export interface Checkout {
  /** Shared with other callers: read it at once, and never write to it. */
  folder: string;
  commit: string | null;
  message: string | null;
  sparse?: Sparse;
  /** For a folder in the cache: whether all of it has been there ever since it was handed out. */
  isIntact?: () => Promise<boolean>;
  /** For a folder in the cache: has it count as in use, and so not be trimmed, until `read` has settled. */
  holding?: <Result>(read: Promise<Result>) => Promise<Result>;
  /** Asks the remote whether the commit is in a request, and on none of its own branches and tags. */
  isOnlyInRequest?: () => Promise<boolean>;
}

export interface RefNames {
  branches: string[];
  tags: string[];
}

export interface SearchOptions {
  /** A search that finds nothing waits for a fresh list, unless this is false. */
  waitsOnMiss?: boolean;
}

/** Where a project's manifests come from. */
export interface Source {
  branches(search: string, options?: SearchOptions): Promise<Branch[]>;
  latestCommit(branch: string): string | undefined;
  refresh(): Promise<void>;
  refNames(): Promise<RefNames>;
  defaultBranch(): Promise<string | undefined>;
  /** Asks the remote for the first of these full ref names that it has. */
  lookUp(refs: string[]): Promise<string | undefined>;
  /** Fetches a commit, also one that is on no branch, and gives its parents in order. */
  parentsOf(commit: string): Promise<string[]>;
  /** A sparse checkout starts with what `manifests` are likely to read. */
  checkout(wanted: Wanted, manifests: string[], signal?: AbortSignal): Promise<Checkout>;
}
