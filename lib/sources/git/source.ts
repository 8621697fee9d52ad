import { forkNumber } from "@/lib/model/forge";
import type { Branch } from "@/lib/model/project";
import { isBranchName } from "@/lib/sources/names";
import type { Checkout, RefNames, SearchOptions, Source, Wanted } from "@/lib/sources/source";
import { BranchIndex } from "./branch-index";
import { BranchReader } from "./branch-reader";
import { Cache } from "./cache";
import { Checkouts } from "./checkouts";
import { git, withoutUserConfig } from "./command";
import { readCommits, type Commit } from "./commits";
import { missingBranch, missingCommit, missingRequest, notABranch, notACommit } from "./errors";
import { COMMIT_ID, Fetcher } from "./fetcher";
import { checkOutPaths } from "./partial-checkout";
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
  private readonly checkouts: Checkouts;
  private readonly index: BranchIndex = new BranchIndex(() =>
    this.cache.use((scratch) => this.reader.read({ scratch })),
  );
  private readonly paths: PathHistory;
  private readonly fetcher: Fetcher;
  private readonly reader: BranchReader;
  private readonly filter: string | undefined;

  /** A component's repository is blobless: it has commits and trees, and cannot check a whole commit out. */
  constructor(config: RemoteConfig) {
    this.filter = config.component ? "blob:none" : undefined;
    this.remote = new Remote(config);
    this.cache = new Cache(
      this.remote.address,
      config.submoduleOf ? JSON.stringify(config.submoduleOf) : (this.filter ?? ""),
    );
    this.fetcher = new Fetcher(this.remote, this.cache.repository, this.filter, (...seen) => this.index.saw(...seen));
    this.reader = new BranchReader(this.fetcher, this.cache);
    this.checkouts = new Checkouts(this.cache);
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

  async checkout(wanted: Wanted, signal?: AbortSignal): Promise<Checkout> {
    const found = await this.filesOf(wanted, signal);
    return { ...found, isOnlyInRequest: () => this.isOnlyInRequest(found.commit, signal) };
  }

  /** Has `read` look at a commit's files. A blobless repository fetches only those under `paths` for it. */
  async readFiles<Result>(wanted: Wanted, paths: string[], read: (folder: string) => Promise<Result>): Promise<Result> {
    if (!this.filter) return read((await this.checkout(wanted)).folder);
    return this.cache.use(async (scratch) => {
      const call = { scratch };
      const commit = await (wanted.commit
        ? this.fetcher.findCommit(wanted.commit, call)
        : this.fetcher.findRef(wanted.branch, call));
      if (commit === undefined) throw missingCommit(this.remote.address, wanted.commit ?? wanted.branch ?? "HEAD");
      // Told of the commits that are here, the remote would take their files to be here too.
      const fetchBlobs = (ids: string[]): Promise<unknown> =>
        this.fetcher.fetch(ids, call, ["fetch.negotiationAlgorithm=noop"]);
      return read(await checkOutPaths(this.cache.repository, { commit, paths, scratch, fetchBlobs }));
    });
  }

  private async filesOf({ branch, commit }: Wanted, signal?: AbortSignal): Promise<Checkout & { commit: string }> {
    if (commit && !COMMIT_ID.test(commit)) throw notACommit(commit);
    const fork = forkNumber(branch);
    if (!commit && branch !== undefined && !fork && !isBranchName(branch)) throw notABranch(branch);
    const kept = commit ? await this.checkouts.find(commit.toLowerCase()) : undefined;
    if (kept) return kept;
    return this.cache.use(async (scratch) => {
      const call = { scratch, signal };
      // No branch leads to a fork's commits, so they are fetched through its request.
      const head = fork ? await this.fetcher.findRequest(fork, call) : undefined;
      if (fork && !commit && !head) throw missingRequest(this.remote.address, fork);
      const id = commit
        ? await this.fetcher.findCommit(commit, call)
        : (head ?? (await this.fetcher.findRef(branch, call)));
      if (id === undefined)
        throw commit
          ? missingCommit(this.remote.address, commit)
          : missingBranch(
              this.remote.address,
              branch ?? "HEAD",
              await this.fetcher.listRefs(["--heads", "--tags"], call),
            );
      const checkout = (await this.checkouts.find(id)) ?? (await this.checkouts.make(id, scratch, signal));
      await this.cache.remember([checkout.commit], scratch);
      return checkout;
    }, signal);
  }

  isOnlyInRequest(commit: string, signal?: AbortSignal): Promise<boolean> {
    return this.cache.use((scratch) => isOnlyInRequest(this.fetcher, commit, { scratch, signal }), signal);
  }
}
