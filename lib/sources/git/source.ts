import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { didYouMean } from "@/lib/manifests/suggest";
import { invalid, OffshootError } from "@/lib/model/error";
import { forkNumber, requestRefs } from "@/lib/model/forge";
import type { Branch } from "@/lib/model/project";
import { isBranchName } from "@/lib/sources/names";
import type { Checkout, RefNames, SearchOptions, Source, Wanted } from "@/lib/sources/source";
import { BranchIndex } from "./branch-index";
import { Cache } from "./cache";
import { Checkouts } from "./checkouts";
import { git, GitFailure, withoutUserConfig } from "./command";
import { readCommits, type Commit } from "./commits";
import { checkOutPaths } from "./partial-checkout";
import { PathHistory } from "./path-history";
import { readRange, type Range, type RangeQuery } from "./range";
import { parseRefListing, type RefListing } from "./ref-listing";
import { Remote, type RemoteConfig } from "./remote";

const COMMIT = /^[0-9a-f]{7,40}$/i;
/** A forge keeps the head of every request that it ever had, and only the newest are worth fetching. */
const mostRequests = 1000;
const notOnRemote =
  /couldn't find remote ref|not our ref|unadvertised object|no such remote ref|Unable to find \w{40} under/;

interface Call {
  scratch: string;
  signal?: AbortSignal;
}

export class GitSource implements Source {
  /** As the remote last named it. */
  lastDefaultBranch: string | undefined;
  private readonly remote: Remote;
  private readonly cache: Cache;
  private readonly checkouts: Checkouts;
  private readonly index = new BranchIndex(() => this.cache.use((scratch) => this.readBranches({ scratch })));
  private readonly paths: PathHistory;
  private tips = new Map<string, Commit>();
  private readonly filter: string | undefined;

  /** A component's repository is blobless: it has commits and trees, and cannot check a whole commit out. */
  constructor(config: RemoteConfig) {
    this.filter = config.component ? "blob:none" : undefined;
    this.remote = new Remote(config);
    this.cache = new Cache(
      this.remote.address,
      config.submoduleOf ? JSON.stringify(config.submoduleOf) : (this.filter ?? ""),
    );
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
      const head = await this.findCommit(id, { scratch, signal });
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
      const id = await this.findCommit(commit, { scratch });
      if (id === undefined) throw this.missingCommit(commit);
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
      const commit = await (wanted.commit ? this.findCommit(wanted.commit, call) : this.findRef(wanted.branch, call));
      if (commit === undefined) throw this.missingCommit(wanted.commit ?? wanted.branch ?? "HEAD");
      // Told of the commits that are here, the remote would take their files to be here too.
      const fetchBlobs = (ids: string[]): Promise<unknown> =>
        this.fetch(ids, call, ["fetch.negotiationAlgorithm=noop"]);
      return read(await checkOutPaths(this.cache.repository, { commit, paths, scratch, fetchBlobs }));
    });
  }

  private async filesOf({ branch, commit }: Wanted, signal?: AbortSignal): Promise<Checkout & { commit: string }> {
    if (commit && !COMMIT.test(commit)) throw notACommit(commit);
    const fork = forkNumber(branch);
    if (!commit && branch !== undefined && !fork && !isBranchName(branch)) throw notABranch(branch);
    const kept = commit ? await this.checkouts.find(commit.toLowerCase()) : undefined;
    if (kept) return kept;
    return this.cache.use(async (scratch) => {
      const call = { scratch, signal };
      // No branch leads to a fork's commits, so they are fetched through its request.
      const head = fork ? await this.findRequest(fork, call) : undefined;
      if (fork && !commit && !head) throw this.missingRequest(fork);
      const id = commit ? await this.findCommit(commit, call) : (head ?? (await this.findRef(branch, call)));
      if (id === undefined)
        throw commit ? this.missingCommit(commit) : await this.missingBranch(branch ?? "HEAD", call);
      const checkout = (await this.checkouts.find(id)) ?? (await this.checkouts.make(id, scratch, signal));
      await this.cache.remember([checkout.commit], scratch);
      return checkout;
    }, signal);
  }

  /** Asks the remote whether a commit is in a request, and on none of its own branches and tags. */
  isOnlyInRequest(commit: string, signal?: AbortSignal): Promise<boolean> {
    return this.cache.use(async (scratch) => {
      const call = { scratch, signal };
      const leadToIt = async (refs: { commit: string }[]): Promise<boolean> => {
        const tips = [...new Set(refs.map((ref) => ref.commit))];
        if (tips.length === 0 || tips.includes(commit)) return tips.length > 0;
        await this.findCommit(commit, call);
        if (!(await this.fetch(tips, call))) throw new GitFailure("A branch was rewritten while it was fetched.");
        const input = [commit, ...tips.map((tip) => `^${tip}`), ""].join("\n");
        const options = { input, signal, env: withoutUserConfig };
        return (await git(this.cache.repository, ["rev-list", "-n1", "--stdin"], options)).stdout === "";
      };
      const requests = (await this.listRefs([], call, ["refs/merge-requests/*/head", "refs/pull/*/head"]))
        .sort((a, b) => parseInt(b.name) - parseInt(a.name))
        .slice(0, mostRequests);
      if (requests.length === 0 || (await leadToIt(await this.listRefs(["--heads"], call)))) return false;
      return (await leadToIt(requests)) && !(await leadToIt(await this.listRefs(["--tags"], call)));
    }, signal);
  }

  /** Fetches refs or ids, and gives the first one's id. Undefined if the remote lacks one. */
  private async fetch(
    wanted: string[],
    { scratch, signal }: Call,
    settings: string[] = [],
  ): Promise<string | undefined> {
    // Laid out as a worktree's folder is: it shares the cache's objects, and has a FETCH_HEAD of its own.
    await writeFile(join(scratch, "HEAD"), "ref: refs/heads/none\n");
    await writeFile(join(scratch, "commondir"), this.cache.repository);
    const command = [
      "fetch",
      "--quiet",
      "--no-tags",
      "--no-prune",
      "--no-recurse-submodules",
      "--update-shallow",
      "--stdin",
    ];
    const config = ["fetch.unpackLimit=1", "fetch.writeCommitGraph=false", "fetch.pruneTags=false", ...settings];
    try {
      await this.remote.ask(scratch, command, [], {
        input: `${wanted.join("\n")}\n`,
        config,
        signal,
        filter: this.filter,
      });
    } catch (error) {
      if (error instanceof GitFailure && notOnRemote.test(error.message)) return undefined;
      throw error;
    }
    const id = /^[0-9a-f]{40}/.exec(await readFile(join(scratch, "FETCH_HEAD"), "latin1"))?.[0];
    if (id === undefined) throw new GitFailure("The remote did not send all necessary objects.");
    return id;
  }

  private async findRef(name: string | undefined, call: Call): Promise<string | undefined> {
    if (name === undefined) return this.fetch(["HEAD"], call);
    const askedAt = performance.now();
    const tip = await this.fetch([`refs/heads/${name}`], call);
    if (tip !== undefined) this.index.saw(name, tip, askedAt);
    return (
      tip ??
      (await this.fetch([`refs/tags/${name}`], call)) ??
      (COMMIT.test(name) ? this.findCommit(name, call) : undefined)
    );
  }

  private async findRequest(number: number, call: Call): Promise<string | undefined> {
    for (const ref of requestRefs(number)) {
      const head = await this.fetch([ref], call);
      if (head) return head;
    }
    return undefined;
  }

  private async findCommit(written: string, call: Call): Promise<string | undefined> {
    const id = written.toLowerCase();
    const lookUp = async (): Promise<string | undefined> =>
      (await readCommits(this.cache.repository, [id], call.signal)).get(id)?.commit;
    const found = (await lookUp()) ?? (id.length === 40 && (await this.fetch([id], call)) ? await lookUp() : undefined);
    if (found !== undefined) return found;
    // A remote cannot be asked for a short id, and an old one refuses any id that is not a ref's tip.
    const refs = await this.listRefs(["--heads", "--tags"], call);
    if (refs.length > 0) await this.fetch([...new Set(refs.map(({ commit }) => commit))], call);
    return lookUp();
  }

  private async listRefs(
    kinds: string[],
    { signal }: Call,
    patterns: string[] = [],
  ): Promise<{ name: string; commit: string }[]> {
    const listing = await this.remote.ask(this.cache.repository, ["ls-remote", "--refs", ...kinds], patterns, {
      signal,
    });
    const lines = listing.matchAll(/^([0-9a-f]{40})\trefs\/[\w-]+\/([^\n]+)/gm);
    return [...lines].map(([, commit = "", name = ""]) => ({ name, commit }));
  }

  /** Reads the remote's branches. That takes one run of Git when nothing was pushed. */
  private async readBranches(call: Call): Promise<Branch[]> {
    const refs = await this.listRefs(["--heads"], call);
    const ids = new Set(refs.map(({ commit }) => commit));
    const known = new Map(this.tips);
    const unknown = (): string[] => [...ids].filter((id) => !known.has(id));
    const readUnknown = async (): Promise<void> =>
      (await readCommits(this.cache.repository, unknown())).forEach((commit, id) => known.set(id, commit));
    await readUnknown();
    const fetched = new Set(unknown());
    if (fetched.size > 0) {
      if (!(await this.fetch([...fetched], call))) throw new GitFailure("A branch was rewritten while it was fetched.");
      await readUnknown();
    }

    this.tips = new Map([...known].filter(([id]) => ids.has(id)));
    const branches = refs
      .map(({ name, commit }) => ({ name, commit, time: "", ...known.get(commit) }))
      .sort((a, b) => Number(b.time > a.time) - Number(b.time < a.time));
    await this.cache.remember(
      branches.map(({ commit }) => commit).filter((id) => fetched.has(id)),
      call.scratch,
    );
    return branches;
  }

  private async missingBranch(name: string, call: Call): Promise<OffshootError> {
    const names = (await this.listRefs(["--heads", "--tags"], call)).map((ref) => ref.name);
    const bare = name.replace(/^(origin|refs\/(heads|tags))\//, "");
    return new OffshootError({
      class: "not-found",
      code: "missing-branch",
      message: `${this.remote.address} has no branch or tag named "${name}".`,
      fix: `${didYouMean(bare, names)}Check the name, and that the branch was pushed and has not been deleted.`,
    });
  }

  private missingRequest(number: number): OffshootError {
    return new OffshootError({
      class: "not-found",
      code: "missing-branch",
      message: `${this.remote.address} has no merge request or pull request ${number}.`,
      fix: "Check the number, and that the request is in this repository.",
    });
  }

  private missingCommit(commit: string): OffshootError {
    return new OffshootError({
      class: "not-found",
      code: "missing-commit",
      message: `${this.remote.address} has no commit ${commit}.`,
      fix: "Check that it was pushed, and give its full id. Leave it out to take the branch's newest.",
    });
  }
}

function notACommit(commit: string): OffshootError {
  const fix = "Give 7 to 40 hexadecimal digits. Give a tag in the place of the branch.";
  return invalid("bad-commit", `${JSON.stringify(commit)} is not a commit's id.`, fix);
}

function notABranch(branch: string): OffshootError {
  return invalid(
    "bad-branch",
    `${JSON.stringify(branch)} cannot be a branch's name.`,
    "Write it as `git branch` does. Git allows no spaces, two dots in a row, or any of ~ ^ : ? * [ \\.",
  );
}
