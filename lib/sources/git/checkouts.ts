import { hash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Checkout } from "@/lib/sources/source";
import type { Cache } from "./cache";
import { diskUsage, IN_USE_MS } from "./cache-limit";
import { git, GitFailure, withoutUserConfig, type GitOptions } from "./command";
import type { GitCall } from "./fetcher";
import type { Selection } from "./selection";

const mostKept = 12;

const Receipt = z.object({ commit: z.string(), message: z.string(), paths: z.array(z.string()), entries: z.number() });
type Receipt = z.infer<typeof Receipt>;

export type StoredCheckout = Checkout & Omit<Receipt, "entries">;

/** `onEmpty` is called for each folder that holds nothing. */
async function countEntries(folder: Buffer, onEmpty?: () => void): Promise<number> {
  // Names are kept as bytes, because Git does not require them to be UTF-8.
  const entries = await readdir(folder, { withFileTypes: true, encoding: "buffer" });
  if (entries.length === 0) onEmpty?.();
  const folders = entries.filter((entry) => entry.isDirectory());
  const below = await Promise.all(
    folders.map(({ name }) => countEntries(Buffer.concat([folder, Buffer.from("/"), name]), onEmpty)),
  );
  return below.reduce((sum, entriesBelow) => sum + entriesBelow, entries.length);
}

/** A checkout's time of change is when it was last used. Other processes go by it too. */
function touch(place: string): Promise<void> {
  const now = new Date();
  return utimes(place, now, now);
}

/** A render that waits for memory can take any time. */
function hold<Result>(place: string, read: Promise<Result>): Promise<Result> {
  const timer = setInterval(() => void touch(place).catch(() => undefined), IN_USE_MS / 4);
  return read.finally(() => clearInterval(timer));
}

/** The files of commits, in a folder for each commit and set of paths. A folder never changes once it is there. */
export class Checkouts {
  private readonly root: string;

  constructor(private readonly cache: Cache) {
    this.root = join(cache.root, "checkouts");
  }

  /** Its files are counted: a checkout that a disk cleaner has thinned out would make a deploy prune objects. */
  async find(id: string, wanted: string[]): Promise<StoredCheckout | undefined> {
    const place = this.placeOf(id, wanted);
    try {
      await touch(place);
      const readReceipt = (): Promise<string> => readFile(join(place, "receipt.json"), "utf8");
      const receipt = await readReceipt();
      const { entries, ...described } = Receipt.parse(JSON.parse(receipt));
      const folder = join(place, "files");
      const isIntact = (): Promise<boolean> =>
        countEntries(Buffer.from(folder))
          .then(async (found) => found === entries && (await readReceipt()) === receipt)
          .catch(() => false);
      if (!(await isIntact())) return undefined;
      return { folder, ...described, isIntact, holding: (read) => hold(place, read) };
    } catch {
      return undefined;
    }
  }

  /** `id` is a commit or a tag that the cache has, with the blobs of this selection. */
  async make(
    id: string,
    wanted: string[],
    { paths, pathspecs }: Selection,
    described: Pick<Receipt, "commit" | "message">,
    { scratch, signal }: GitCall,
  ): Promise<StoredCheckout> {
    const draft = join(scratch, "checkout");
    const files = join(draft, "files");
    await mkdir(files, { recursive: true });
    const env = { ...withoutUserConfig, GIT_INDEX_FILE: join(scratch, "index") };
    if (pathspecs.length > 0) {
      const args = [`--work-tree=${files}`, "--literal-pathspecs", "checkout", "--quiet", id, "--", ...pathspecs];
      const { stderr } = await git(this.cache.repository, args, { env, signal });
      // Git goes on past a path that it will not write, such as one through `.git`, and still exits with 0.
      if (/^error: /m.test(stderr)) throw new GitFailure(stderr.trim());
    }
    // Git leaves a folder empty only for a submodule.
    let emptyFolders = 0;
    const counted = await countEntries(Buffer.from(files), () => emptyFolders++);
    const submodules = emptyFolders > 0 && counted > 0 ? await this.markSubmodules(files, { env, signal }) : 0;
    const entries = counted + submodules;
    // The serial tells this checkout from one that takes its place while somebody reads it.
    await writeFile(
      join(draft, "receipt.json"),
      JSON.stringify({ bytes: await diskUsage(draft), ...described, paths, entries, serial: randomUUID() }),
    );

    const place = this.placeOf(id, wanted);
    await mkdir(this.root, { recursive: true });
    await rename(draft, place).catch(async () => {
      // Another caller was first, or a damaged checkout is in the way.
      if (await this.find(id, wanted)) return;
      await this.cache.discard(place);
      await rename(draft, place);
    });
    const made = await this.find(id, wanted);
    if (!made) throw new GitFailure("The checkout was deleted while it was being made.");
    await this.evict();
    return made;
  }

  private placeOf(id: string, wanted: string[]): string {
    return join(this.root, `${id}-${hash("sha256", JSON.stringify(wanted)).slice(0, 24)}`);
  }

  /** Gives each submodule's folder a `.git` file with its commit, which no branch can have, and counts them. */
  private async markSubmodules(files: string, options: GitOptions): Promise<number> {
    const { bytes } = await git(this.cache.repository, [`--work-tree=${files}`, "ls-files", "--stage", "-z"], options);
    const links = [...bytes.toString("latin1").matchAll(/(?<=^|\0)160000 (\w+) 0\t([^\0]+)/g)];
    for (const [, commit = "", path] of links)
      await writeFile(Buffer.concat([Buffer.from(files), Buffer.from(`/${path}/.git`, "latin1")]), commit);
    return links.length;
  }

  private async evict(): Promise<void> {
    const places = (await readdir(this.root)).map((name) => join(this.root, name));
    if (places.length <= mostKept) return;
    const usedAt = async (place: string): Promise<number> => (await stat(place).catch(() => undefined))?.mtimeMs ?? 0;
    const dated = await Promise.all(places.map(async (place) => ({ place, time: await usedAt(place) })));
    const isIdle = (time: number): boolean => Date.now() - time > IN_USE_MS;
    for (const { place, time } of dated.sort((a, b) => b.time - a.time).slice(mostKept))
      if (isIdle(time) && isIdle(await usedAt(place))) await this.cache.discard(place);
  }
}
