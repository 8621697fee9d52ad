import { mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { OffshootError } from "@/lib/model/error";
import { catalog, type Platform, type ProgramName } from "./catalog";

const SCRATCH = "fetching-";
const ABANDONED_MS = 6 * 3600_000;

/** One user's fetched programs. A program arrives by a rename, so any number of processes may fill it at once. */
export class ProgramCache {
  private readonly folder: string;

  constructor(env: NodeJS.ProcessEnv, { os, arch }: Platform) {
    const base = env.XDG_CACHE_HOME && isAbsolute(env.XDG_CACHE_HOME) ? env.XDG_CACHE_HOME : join(homedir(), ".cache");
    this.folder = join(base, "offshoot", "programs", `${os}-${arch}`);
  }

  pathOf(name: ProgramName): string {
    return join(this.folder, `${name}-${catalog[name].oldest.join(".")}+`, name);
  }

  async add(name: ProgramName, file: string): Promise<void> {
    await mkdir(dirname(this.pathOf(name)), { recursive: true });
    await rename(file, this.pathOf(name));
  }

  /** Runs `work` with a temporary folder on the cache's file system, so that a rename from it is atomic. */
  async withScratch(work: (scratch: string) => Promise<void>): Promise<void> {
    const scratch = await this.makeScratch().catch((error: Error) => {
      throw new OffshootError({
        class: "unavailable",
        code: "cache-unwritable",
        message: `Programs cannot be stored in ${this.folder}: ${error.message}.`,
        fix: "Set XDG_CACHE_HOME to a folder that you may write to.",
      });
    });
    try {
      await work(scratch);
    } finally {
      await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  /** Makes a folder to download into, and removes those that killed processes left. */
  private async makeScratch(): Promise<string> {
    await mkdir(this.folder, { recursive: true });
    for (const entry of (await readdir(this.folder)).filter((name) => name.startsWith(SCRATCH))) {
      const path = join(this.folder, entry);
      const changed = (await stat(path).catch(() => undefined))?.mtimeMs ?? Infinity;
      if (Date.now() - changed > ABANDONED_MS) await rm(path, { recursive: true, force: true });
    }
    return mkdtemp(join(this.folder, SCRATCH));
  }
}
