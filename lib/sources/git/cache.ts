import { hash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { problem } from "@/lib/model/problem";
import { discardFolder, removeFolder, trimCache } from "./cache-limit";
import { git, withoutUserConfig } from "./command";

const attempts = 4;
const mostTips = 200;
const mostPacks = 40;
const FILTER = "blob:none";
const damaged =
  /not a git repository|bad (object|config)|corrupt|packed-refs|unable to (read|unpack)|failed to unpack|necessary objects|missing|packfile|index file|unresolved delta|not a tree object|Could not read \w{40}/i;

const skeleton = {
  HEAD: "ref: refs/heads/none\n",
  config: "[core]\n\trepositoryformatversion = 0\n\tbare = true\n",
  // This outranks a branch's .gitattributes, so files come out with the bytes that were committed.
  "info/attributes": "* -text -eol -filter -ident -working-tree-encoding\n",
};

/**
 * One remote's place in the user's cache. It needs no lock: Git's objects are only ever added, no ref is written for
 * a branch, and all else is made in a scratch folder and renamed into place.
 */
export class Cache {
  readonly root: string;
  readonly repository: string;

  /** The cache is read with no credentials. So a submodule, which a branch can name, is cached in a `scope` of its own. */
  constructor(
    readonly address: string,
    scope: string,
  ) {
    const { XDG_CACHE_HOME: chosen = "" } = process.env;
    const base = isAbsolute(chosen) ? chosen : join(homedir(), ".cache");
    this.root = join(base, "offshoot", "git", hash("sha256", address + FILTER + scope).slice(0, 24));
    this.repository = join(this.root, "repository");
  }

  /** Does `work` with a scratch folder, and again if the cache was deleted or damaged under it. */
  async use<Result>(work: (scratch: string) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    await trimCache(dirname(this.root));
    for (let attempt = 1; ; attempt++) {
      const scratch = join(this.root, "scratch", randomUUID());
      try {
        mkdirSync(scratch, { recursive: true, mode: 0o700 });
        await this.create(scratch);
        return await work(scratch);
      } catch (error) {
        if (isOffshootError(error) || signal?.aborted || !(error instanceof Error)) throw error;
        if (attempt === attempts) throw this.giveUp(error);
        if (attempt === 2 && damaged.test(error.message)) await this.discard(this.repository);
      } finally {
        await removeFolder(scratch);
      }
    }
  }

  async remembered(): Promise<string[]> {
    return (
      (await readFile(join(this.repository, "packed-refs"), "utf8").catch(() => "")).match(/^[0-9a-f]{40}/gm) ?? []
    );
  }

  /** Records commits whose history is here. Git offers them to the remote, so that it sends only what is new. */
  async remember(commits: string[], scratch: string): Promise<void> {
    const file = join(this.repository, "packed-refs");
    const known = await this.remembered();
    if (commits.every((commit) => known.includes(commit))) return;
    const tips = [...new Set([...commits, ...known])].slice(0, mostTips);
    await writeFile(join(scratch, "tips"), tips.map((commit) => `${commit} refs/tips/${commit}\n`).join(""));
    await rename(join(scratch, "tips"), file);
    await this.tidy();
  }

  discard(folder: string): Promise<void> {
    return discardFolder(this.root, folder);
  }

  /** What fetches leave out. A remote that takes no filter sends everything all the same. */
  filter(): string | undefined {
    return existsSync(join(this.root, "unfiltered")) ? undefined : FILTER;
  }

  /** Starts again with whole fetches, for a remote that will not give what it has left out. */
  async stopFiltering(): Promise<void> {
    await writeFile(join(this.root, "unfiltered"), "");
    await this.discard(this.repository);
  }

  private async create(scratch: string): Promise<void> {
    const parts = [...Object.keys(skeleton), "objects", "refs"];
    for (const part of parts.filter((each) => !existsSync(join(this.repository, each)))) {
      const content = Object.entries(skeleton).find(([name]) => name === part)?.[1];
      await mkdir(join(this.repository, content === undefined ? part : "info"), { recursive: true });
      if (content === undefined) continue;
      await writeFile(join(scratch, "part"), content);
      await rename(join(scratch, "part"), join(this.repository, part));
    }
  }

  /** Every fetch adds a pack. */
  private async tidy(): Promise<void> {
    const folder = join(this.repository, "objects", "pack");
    const packs = async (): Promise<string[]> =>
      (await readdir(folder).catch(() => [])).filter((name) => /^pack-.*\.pack$/.test(name));
    if ((await packs()).length <= mostPacks) return;
    // A geometric repack keeps every object, whether or not a ref leads to it.
    const repack = ["repack", "--geometric=2", "-d", "-n", "--quiet", "--no-write-bitmap-index"];
    await git(this.repository, repack, { env: withoutUserConfig }).catch(() => undefined);
    // A fetch takes a blob's absence for damage, unless the pack that refers to it has this mark. A repack drops it.
    for (const name of await packs()) await writeFile(join(folder, name.replace(/pack$/, "promisor")), "");
  }

  private giveUp(error: Error): OffshootError {
    const details = {
      code: "git-failed",
      message: `${this.address} could not be fetched into the cache.`,
      fix: `Check that ${this.root} can be written and has space. It is safe to delete, and XDG_CACHE_HOME moves it.`,
    };
    const evidence = error.message.split("\n").slice(0, 5);
    return new OffshootError({ ...details, class: "unavailable", problems: [problem({ ...details, evidence })] });
  }
}
