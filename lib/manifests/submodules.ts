import { existsSync, realpathSync } from "node:fs";
import { readdir, readlink } from "node:fs/promises";
import { dirname, join, posix, relative, resolve } from "node:path";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { runProgram } from "@/lib/programs/run";
import type { UnlocatedProblem } from "./manifest";

/** Linux follows at most this many symlinks in one path. */
export const MAX_LINKS = 40;

/** Its problem's `file` is the submodule's path from the top of the repository. */
export const missingSubmodule: UnlocatedProblem = {
  code: "missing-submodule",
  message: "This folder is a Git submodule whose files are not checked out.",
  fix: "Run `git submodule update --init --recursive`, or have the pipeline's checkout include submodules.",
};

/** What Git prints, or nothing if it fails or is not installed. */
async function askGit(folder: string, args: string[]): Promise<string> {
  const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_LITERAL_PATHSPECS: "1" };
  const result = await runProgram("git", ["-c", "core.fsmonitor=false", ...args], { cwd: folder, env }).catch(
    () => undefined,
  );
  return result?.code === 0 ? result.stdout : "";
}

/** The address that a repository's .gitmodules gives for the submodule at `path`, as it is written. */
export async function declaredAddress(repository: string, path: string): Promise<string | undefined> {
  const file = join(repository, ".gitmodules");
  if (!existsSync(file)) return undefined;
  const listing = await askGit("/", ["config", "--no-includes", "--null", "--list", "--file", file]);
  const settings = listing.split("\0").map((entry) => entry.split("\n"));
  const [key] =
    settings.findLast(
      ([name = "", value = ""]) => /^submodule\..*\.path$/.test(name) && posix.join(value, ".") === path,
    ) ?? [];
  return key && settings.findLast(([name]) => name === key.replace(/path$/, "url"))?.[1];
}

/** The commit that the working tree around an empty folder records for it, if it is a submodule. */
export async function recordedCommit(folder: string): Promise<string | undefined> {
  const listing = await askGit(dirname(folder), ["ls-files", "--stage", "--", folder]);
  return /^160000 ([0-9a-f]+) /.exec(listing)?.[1];
}

/** Whether a folder is a submodule with none of its files: empty, or with only the `.git` file that marks one. */
export async function isMissingSubmodule(folder: string): Promise<boolean> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => undefined);
  if (entries?.length !== 0) return entries?.every((entry) => entry.name === ".git" && entry.isFile()) ?? false;
  // A copy of a working tree has no index to ask.
  for (let above = dirname(folder); above !== dirname(above); above = dirname(above)) {
    if (await declaredAddress(above, relative(above, folder))) return true;
    if (existsSync(join(above, ".git"))) return (await recordedCommit(folder)) !== undefined;
  }
  return false;
}

/** Where a path leads, if anywhere. It asks on this thread, since a trip to the thread pool takes many times as long. */
export async function realPathOf(path: string): Promise<string | undefined> {
  await yieldIfBusy();
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** The last place that exists on the way to a path, with symlinks followed, also those that point at nothing. */
export async function lastExisting(path: string, links: number = 0): Promise<string> {
  const real = await realPathOf(path);
  if (real) return real;
  const above = await lastExisting(dirname(path), links);
  const target = links < MAX_LINKS && (await readlink(path).catch(() => undefined));
  return target ? lastExisting(resolve(above, target), links + 1) : above;
}

/** A Git address as its host, with the scheme and the user, and the path on it. A local path has no host. */
export function splitAddress(address: string): { origin: string; path: string } {
  const [, origin = "", path = address] = /^(\w+:\/\/[^/]*\/|[^/\\]{2,}?:)(.*)$/s.exec(address) ?? [];
  return { origin, path };
}

/** Git reads `./` and `../` from the address of the repository that has the submodule. */
export function resolveAddress(written: string, parent: string): string {
  if (!/^\.\.?\//.test(written)) return written;
  const { origin, path } = splitAddress(parent);
  return origin + posix.join(path, written);
}
