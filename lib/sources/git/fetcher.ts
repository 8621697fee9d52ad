import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { requestRefs } from "@/lib/model/forge";
import type { BranchIndex } from "./branch-index";
import type { Cache } from "./cache";
import { GitFailure } from "./command";
import { readCommits } from "./commits";
import type { Remote } from "./remote";

export const COMMIT_ID = /^[0-9a-f]{7,40}$/i;
const notOnRemote =
  /couldn't find remote ref|not our ref|unadvertised object|no such remote ref|want \w{40} not valid|Unable to find \w{40} under/;

export interface GitCall {
  scratch: string;
  signal?: AbortSignal;
}

/** Brings a remote's commits into the cache's repository. */
export class Fetcher {
  readonly repository: string;

  /** `saw` is told of each branch's tip that is fetched by name. */
  constructor(
    private readonly remote: Remote,
    private readonly cache: Cache,
    private readonly saw: BranchIndex["saw"],
  ) {
    this.repository = cache.repository;
  }

  /** Fetches refs or ids, and gives the first one's id. Undefined if the remote lacks one. */
  async fetch(wanted: string[], { scratch, signal }: GitCall, settings: string[] = []): Promise<string | undefined> {
    // Laid out as a worktree's folder is: it shares the cache's objects, and has a FETCH_HEAD of its own.
    writeFileSync(join(scratch, "HEAD"), "ref: refs/heads/none\n");
    writeFileSync(join(scratch, "commondir"), this.repository);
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
        filter: this.cache.filter(),
      });
    } catch (error) {
      if (error instanceof GitFailure && notOnRemote.test(error.message)) return undefined;
      throw error;
    }
    const id = /^[0-9a-f]{40}/.exec(readFileSync(join(scratch, "FETCH_HEAD"), "latin1"))?.[0];
    if (id === undefined) throw new GitFailure("The remote did not send all necessary objects.");
    return id;
  }

  async findRef(name: string | undefined, call: GitCall): Promise<string | undefined> {
    if (name === undefined) return this.fetch(["HEAD"], call);
    const askedAt = performance.now();
    const tip = await this.fetch([`refs/heads/${name}`], call);
    if (tip !== undefined) this.saw(name, tip, askedAt);
    return (
      tip ??
      (await this.fetch([`refs/tags/${name}`], call)) ??
      (COMMIT_ID.test(name) ? this.findCommit(name, call) : undefined)
    );
  }

  async findRequest(number: number, call: GitCall): Promise<string | undefined> {
    for (const ref of requestRefs(number)) {
      const head = await this.fetch([ref], call);
      if (head) return head;
    }
    return undefined;
  }

  async findCommit(written: string, call: GitCall): Promise<string | undefined> {
    const id = written.toLowerCase();
    const lookUp = async (): Promise<string | undefined> =>
      (await readCommits(this.repository, [id], call.signal)).get(id)?.commit;
    const found = (await lookUp()) ?? (id.length === 40 && (await this.fetch([id], call)) ? await lookUp() : undefined);
    if (found !== undefined) return found;
    // A remote cannot be asked for a short id, and an old one refuses any id that is not a ref's tip.
    const refs = await this.listRefs(["--heads", "--tags"], call);
    if (refs.length > 0) await this.fetch([...new Set(refs.map(({ commit }) => commit))], call);
    return lookUp();
  }

  async listRefs(
    kinds: string[],
    { signal }: GitCall,
    patterns: string[] = [],
  ): Promise<{ name: string; commit: string }[]> {
    const listing = await this.remote.ask(this.repository, ["ls-remote", "--refs", ...kinds], patterns, {
      signal,
    });
    const lines = listing.matchAll(/^([0-9a-f]{40})\trefs\/[\w-]+\/([^\n]+)/gm);
    return [...lines].map(([, commit = "", name = ""]) => ({ name, commit }));
  }
}
