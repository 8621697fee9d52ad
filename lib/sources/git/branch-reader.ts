import type { Branch } from "@/lib/model/project";
import type { Cache } from "./cache";
import { GitFailure } from "./command";
import { readCommits, type Commit } from "./commits";
import type { GitCall, Fetcher } from "./fetcher";

/** Describes the newest commit of each of a remote's branches, and remembers those that it has described. */
export class BranchReader {
  private tips = new Map<string, Commit>();

  constructor(
    private readonly fetcher: Fetcher,
    private readonly cache: Cache,
  ) {}

  /** A commit that was a branch's newest at the last reading. */
  tip(commit: string): Commit | undefined {
    return this.tips.get(commit);
  }

  /** Reads the remote's branches. That takes one run of Git when nothing was pushed. */
  async read(call: GitCall): Promise<Branch[]> {
    const refs = await this.fetcher.listRefs(["--heads"], call);
    const ids = new Set(refs.map(({ commit }) => commit));
    const known = new Map(this.tips);
    const unknown = (): string[] => [...ids].filter((id) => !known.has(id));
    const readUnknown = async (): Promise<void> =>
      (await readCommits(this.cache.repository, unknown())).forEach((commit, id) => known.set(id, commit));
    // After the first reading, an unknown commit was just pushed, unless a checkout or another process has fetched it.
    const remembered = await this.cache.remembered();
    if (this.tips.size === 0 || unknown().some((id) => remembered.includes(id))) await readUnknown();
    const fetched = new Set(unknown());
    if (fetched.size > 0) {
      if (!(await this.fetcher.fetch([...fetched], call)))
        throw new GitFailure("A branch was rewritten while it was fetched.");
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
}
