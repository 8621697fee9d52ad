import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { leaves } from "@/lib/manifests/boundary";
import { invalid } from "@/lib/model/error";
import type { Branch } from "@/lib/model/project";
import type { Checkout, RefNames, SearchOptions, Source, Wanted } from "@/lib/sources/source";
import { reaching } from "@/lib/sources/sparse";
import { BranchIndex } from "./branch-index";
import { BranchReader } from "./branch-reader";
import { Cache } from "./cache";
import { git, withoutUserConfig } from "./command";
import { CommitFiles } from "./commit-files";
import { readCommits, type Commit } from "./commits";
import { cacheKeepsVanishing, missingCommit } from "./errors";
import { Fetcher } from "./fetcher";
import { PathHints } from "./path-hints";
import { PathHistory } from "./path-history";
import { readRange, type Range, type RangeQuery } from "./range";
import { parseRefListing, type RefListing } from "./ref-listing";
import { Remote, type RemoteConfig } from "./remote";
import { isOnlyInRequest } from "./request-commits";

export class GitSource implements Source {
  /** As the remote last named it. */
  lastDefaultBranch: string | undefined;
  private readonly remote: Remote;
  private readonly cache: Cache;
  private readonly files: CommitFiles;
  private readonly index: BranchIndex = new BranchIndex(() =>
    this.cache.use((scratch) => this.reader.read({ scratch })),
  );
  private readonly paths: PathHistory;
  private readonly fetcher: Fetcher;
  private readonly reader: BranchReader;

  constructor(config: RemoteConfig) {
    this.remote = new Remote(config);
    this.cache = new Cache(this.remote.address, config.submoduleOf ? JSON.stringify(config.submoduleOf) : "");
    this.fetcher = new Fetcher(this.remote, this.cache, (...seen) => this.index.saw(...seen));
    this.reader = new BranchReader(this.fetcher, this.cache);
    this.files = new CommitFiles(this.fetcher, this.cache, (commit) => this.reader.tip(commit));
    this.paths = new PathHistory(this.cache.repository);
  }

  branches(search: string, options?: SearchOptions): Promise<Branch[]> {
    return this.index.search(search, options);
  }

  isListed(): Promise<boolean> {
    return this.index.isListed();
  }

  latestCommit(branch: string): string | undefined {
    return this.index.latestCommit(branch);
  }

  refresh(): Promise<void> {
    return this.index.refresh();
  }

  lookUp(refs: string[]): Promise<string | undefined> {
    return this.cache.use(async () => {
      const lines = (await this.remote.ask(this.cache.repository, ["ls-remote", "--refs"], refs)).split("\n");
      return refs.flatMap((ref) => lines.find((line) => line.slice(41) === ref)?.slice(0, 40) ?? [])[0];
    });
  }

  async defaultBranch(): Promise<string | undefined> {
    return (await this.list([])).defaultBranch;
  }

  /** Asks the remote for these full ref names and for its default branch. */
  list(refs: string[], signal?: AbortSignal): Promise<RefListing> {
    return this.cache.use(async () => {
      const askedAt = performance.now();
      const output = await this.remote.ask(this.cache.repository, ["ls-remote", "--symref"], ["HEAD", ...refs], {
        signal,
      });
      const listing = parseRefListing(output);
      this.lastDefaultBranch = listing.defaultBranch;
      for (const [ref, id] of listing.refs)
        if (ref.startsWith("refs/heads/")) this.index.saw(ref.slice("refs/heads/".length), id, askedAt);
      return listing;
    }, signal);
  }

  /** Fetches a commit or a tag by its id. `touched` is the newest commit up to it that touched `paths`, if any did. */
  describe(
    id: string,
    paths?: string[],
    signal?: AbortSignal,
  ): Promise<{ head: Commit; touched?: Commit } | undefined> {
    return this.cache.use(async (scratch) => {
      const head = await this.fetcher.findCommit(id, { scratch, signal });
      if (head === undefined) return undefined;
      await this.cache.remember([head], scratch);
      const touched = paths && (await this.paths.find(head, paths, signal));
      const commits = await readCommits(this.cache.repository, [head, touched ?? head], signal);
      const found = commits.get(head);
      return found && { head: found, touched: commits.get(touched ?? "") };
    }, signal);
  }

  /** A component's commit at a branch's tip that a refresh has fetched. */
  async lastTouching(tip: string, paths: string[]): Promise<string> {
    const known = this.paths.peek(tip, paths) ?? (await this.describe(tip, paths))?.touched?.commit;
    return known || tip;
  }

  /** The same from memory. If it is not there, it is looked for for a later call. */
  lastTouchingSoon(tip: string, paths: string[]): string | undefined {
    const known = this.paths.peek(tip, paths);
    if (known !== undefined) return known || tip;
    this.paths.findLater(tip, paths);
    return undefined;
  }

  parentsOf(commit: string): Promise<string[]> {
    return this.cache.use(async (scratch) => {
      const id = await this.fetcher.findCommit(commit, { scratch });
      if (id === undefined) throw missingCommit(this.remote.address, commit);
      const { stdout } = await git(this.cache.repository, ["rev-parse", `${id}^@`], { env: withoutUserConfig });
      return stdout.match(/[0-9a-f]{40}/g) ?? [];
    });
  }

  range(query: RangeQuery, signal: AbortSignal): Promise<Range> {
    return readRange(this.cache.repository, query, signal);
  }

  refNames(): Promise<RefNames> {
    return this.cache.use(async () => {
      const listing = await this.remote.ask(this.cache.repository, ["ls-remote", "--refs", "--heads", "--tags"], []);
      const under = (folder: RegExp): string[] => [...listing.matchAll(folder)].map(([, name = ""]) => name);
      return { branches: under(/\trefs\/heads\/([^\n]+)/g), tags: under(/\trefs\/tags\/([^\n]+)/g) };
    });
  }

  async checkout(wanted: Wanted, manifests: string[], signal?: AbortSignal): Promise<Checkout> {
    const hints = new PathHints(this.cache, manifests);
    const remember = (used: string[]): Promise<void> => hints.write(used);
    const found = await this.files.checkOut(wanted, hints.read(), { signal, remember });
    return { ...found, isOnlyInRequest: () => this.isOnlyInRequest(found.commit, signal) };
  }

  wholeCheckout(commit: string, signal?: AbortSignal): Promise<Checkout> {
    return this.files.checkOut({ commit }, ["./"], { signal });
  }

  /** Has `read` look at what a commit has under `paths`. */
  async readFiles<Result>(wanted: Wanted, paths: string[], read: (folder: string) => Promise<Result>): Promise<Result> {
    const whole = paths.map((path) => `${path}/`);
    const { folder, isIntact } = await reaching(await this.files.checkOut(wanted, whole, {}), paths);
    const top = await realpath(folder);
    for (const path of paths) {
      if (!leaves(top, await realpath(join(top, path)).catch(() => top))) continue;
      throw invalid("outside-source", `${path} leads out of ${this.remote.address}.`, "Correct the symlink.");
    }
    const result = await read(folder);
    if (await isIntact?.()) return result;
    throw cacheKeepsVanishing();
  }

  isOnlyInRequest(commit: string, signal?: AbortSignal): Promise<boolean> {
    return this.cache.use((scratch) => isOnlyInRequest(this.fetcher, commit, { scratch, signal }), signal);
  }
}
