import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { decodeText } from "@/lib/manifests/encoding";
import { invalid } from "@/lib/model/error";
import { runProgram } from "@/lib/programs/run";

const MAX_FILES = 50_000;
const MAX_BYTES = 1024 * 1024;
const notOurs = /(^|\/)(\.git|\.github|node_modules|vendor|third_party|\.venv)(\/|$)/;

export interface LocalRepository {
  top: string;
  /** The repository has a commit, and so a branch to deploy. */
  hasHistory: boolean;
  /** The remote's address, without credentials. */
  remote?: string;
  /** Of whoever commits here. */
  email?: string;
  /** From the top, with forward slashes. What Git ignores is left out. */
  files: string[];
  /** Empty for a file that is too large to be written by hand, or cannot be read. */
  read(file: string): Promise<string>;
}

async function askGit(folder: string, ...args: string[]): Promise<string | undefined> {
  const result = await runProgram("git", ["-C", folder, "-c", "core.fsmonitor=false", ...args]).catch(() => undefined);
  return result?.code === 0 ? result.stdout.replace(/\n$/, "") : undefined;
}

async function walk(top: string): Promise<string[]> {
  const files: string[] = [];
  const folders = ["."];
  for (const folder of folders) {
    if (files.length + folders.length > MAX_FILES) break;
    for (const entry of await readdir(join(top, folder), { withFileTypes: true }).catch(() => [])) {
      const path = posix.join(folder, entry.name);
      if (!notOurs.test(path)) (entry.isDirectory() ? folders : files).push(path);
    }
  }
  return files;
}

async function remoteOf(top: string): Promise<string | undefined> {
  const names = (await askGit(top, "remote"))?.split("\n") ?? [];
  const name = names.includes("origin") ? "origin" : names[0];
  const address = name && (await askGit(top, "config", "--get", `remote.${name}.url`));
  // Over HTTP people put a token in the place of the user's name too.
  const plain = address?.replace(/^(https?:\/\/)[^/]*@/i, "$1").replace(/^([a-z+]+:\/\/[^/:@]*):[^/]*@/i, "$1@");
  return plain && /^[^/\\]{2,}:/.test(plain) ? plain : undefined;
}

/** The repository that a folder is in, or else the folder itself. */
export async function openRepository(directory: string): Promise<LocalRepository> {
  if (!(await stat(directory).catch(() => undefined))?.isDirectory()) {
    const fix = "Name the folder of a checkout, or run `offshoot init` inside one.";
    throw invalid("missing-directory", `There is no folder ${directory}.`, fix);
  }
  const gitTop = await askGit(directory, "rev-parse", "--show-toplevel");
  const top = await realpath(gitTop ?? directory);
  const listed = gitTop && (await askGit(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard"));
  return {
    top,
    hasHistory: Boolean(gitTop && (await askGit(top, "rev-parse", "--verify", "HEAD"))),
    remote: gitTop && (await remoteOf(top)),
    email: gitTop && (await askGit(top, "config", "--get", "user.email")),
    files: (listed?.split("\0").filter((file) => file && !notOurs.test(file)) ?? (await walk(top))).sort(),
    async read(file) {
      const info = await stat(join(top, file)).catch(() => undefined);
      return info?.isFile() && info.size <= MAX_BYTES ? readFile(join(top, file)).then(decodeText, () => "") : "";
    },
  };
}
