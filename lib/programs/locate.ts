import { realpath } from "node:fs/promises";
import { basename, join } from "node:path";
import { isOffshootError, messageOf, OffshootError } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";
import { ProgramCache } from "./cache";
import { catalog, thisPlatform, type Platform, type ProgramName } from "./catalog";
import { condaManagers, installFromConda } from "./conda";
import { download } from "./download";
import { faultOf, isExecutable, onPath } from "./installed";

export interface LocateOptions {
  /** Receives a line for each slow step. */
  report?: (line: string) => void;
  signal?: AbortSignal;
  /** Where PATH, XDG_CACHE_HOME and OFFSHOOT_DOWNLOAD_MIRROR are read. */
  env?: NodeJS.ProcessEnv;
  platform?: Platform;
}

/** One attempt to get some programs. It remembers why each way failed, for the error at the end. */
class Search {
  readonly found = new Map<ProgramName, string>();
  readonly failures: string[] = [];
  private readonly env: NodeJS.ProcessEnv;
  private readonly platform: Platform;
  private readonly cache: ProgramCache;

  constructor(
    private readonly names: readonly ProgramName[],
    private readonly options: LocateOptions,
  ) {
    this.env = options.env ?? process.env;
    this.platform = options.platform ?? thisPlatform();
    this.cache = new ProgramCache(this.env, this.platform);
  }

  /** Looks in the cache each time, since another process may be filling it. */
  missing(): ProgramName[] {
    for (const name of this.names) {
      if (!this.found.has(name) && isExecutable(this.cache.pathOf(name))) this.found.set(name, this.cache.pathOf(name));
    }
    return this.names.filter((name) => !this.found.has(name));
  }

  async fromPath(name: ProgramName): Promise<void> {
    for (const file of onPath(name, this.env.PATH ?? "")) {
      const fault = await faultOf(name, file, this.options.signal);
      if (!fault) return void this.found.set(name, file);
      this.failures.push(`${file} is not used: ${fault}.`);
    }
  }

  async fromConda(): Promise<void> {
    for (const manager of condaManagers(this.env)) {
      const names = this.missing();
      if (names.length === 0) return;
      this.options.report?.(`Installing ${enumerate(names)} from conda-forge with ${basename(manager)} (only once)`);
      await this.attempt("The install from conda-forge failed", async (scratch) => {
        const folder = await installFromConda(manager, names, scratch, this.options.signal);
        for (const name of names) await this.keep(name, await realpath(join(folder, name)));
      });
    }
  }

  async fromDownloads(): Promise<void> {
    const { report, signal } = this.options;
    const unpublished = this.missing().filter((name) => !catalog[name].systems.includes(this.platform.os));
    if (unpublished.length > 0) {
      return void this.failures.push(`There is no download of ${enumerate(unpublished)} for ${this.platform.os}.`);
    }
    for (const name of this.names) {
      if (!this.missing().includes(name)) continue;
      const title = `Downloading ${name} ${catalog[name].version}`;
      report?.(`${title} (only once)`);
      const onProgress = (percent: number): void => report?.(`${title}: ${percent}%`);
      const options = { mirror: this.env.OFFSHOOT_DOWNLOAD_MIRROR, signal, onProgress };
      const worked = await this.attempt("The download failed", async (scratch) =>
        this.keep(name, await download(catalog[name].download(this.platform), scratch, options)),
      );
      if (!worked) return;
    }
  }

  private async keep(name: ProgramName, file: string): Promise<void> {
    const fault = await faultOf(name, file, this.options.signal);
    if (fault) throw new Error(`${name} arrived, but ${fault}`);
    await this.cache.add(name, file);
  }

  private async attempt(failure: string, work: (scratch: string) => Promise<void>): Promise<boolean> {
    try {
      await this.cache.withScratch(work);
      return true;
    } catch (error) {
      this.options.signal?.throwIfAborted();
      if (isOffshootError(error) && error.code === "cache-unwritable") throw error;
      const reason = messageOf(error);
      this.failures.push(`${failure}: ${reason.replace(/\s+/g, " ").replace(/\.$/, "")}.`);
      return false;
    }
  }
}

/** A program that is on PATH or in the cache, and why others on PATH will not do. It fetches nothing. */
export async function findInstalled(name: ProgramName): Promise<{ file?: string; faults: string[] }> {
  const search = new Search([name], {});
  await search.fromPath(name);
  search.missing();
  return { file: search.found.get(name), faults: search.failures };
}

/** The paths of programs: from PATH, else the user's cache, else conda-forge, else their makers' downloads. */
export async function locate<Name extends ProgramName>(
  names: readonly Name[],
  options: LocateOptions = {},
): Promise<Record<Name, string>> {
  const search = new Search(names, options);
  await Promise.all(names.map((name) => search.fromPath(name)));
  if (search.missing().length > 0) search.failures.forEach((line) => options.report?.(line));
  await search.fromConda();
  await search.fromDownloads();

  const missing = search.missing();
  if (missing.length === 0) return Object.fromEntries(search.found) as Record<Name, string>;
  const them = missing.length > 1 ? "them" : "it";
  throw new OffshootError({
    class: "unavailable",
    code: "program-unavailable",
    message: [`Offshoot needs ${enumerate(missing)}, and could not get ${them}.`, ...search.failures].join(" "),
    fix: `Put ${them} on PATH, or install micromamba, or check the network, and try again.`,
  });
}
