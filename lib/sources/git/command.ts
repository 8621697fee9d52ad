import { devNull } from "node:os";
import { runProgram, type RunResult } from "@/lib/programs/run";

export interface GitOptions {
  /** Settings for this one run, as `key=value`. */
  config?: string[];
  env?: Record<string, string>;
  input?: string;
  signal?: AbortSignal;
}

/** Git ended with an error. Its words are in `message`. */
export class GitFailure extends Error {}

/** Set when Offshoot is run from a Git hook. They would point Git at the caller's repository, or print the token. */
const inherited =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|QUARANTINE_PATH|SHALLOW_FILE|GRAFT_FILE|ATTR_SOURCE|TRACE.*|CURL_VERBOSE)$/;

const quiet = {
  LC_ALL: "C",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
  // Git would fetch each object that it misses by itself, and from a shallow remote it does so without end.
  GIT_NO_LAZY_FETCH: "1",
};

const always = [`core.hooksPath=${devNull}`, "gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false"];

/** For work inside the cache, where nothing that the user has configured may change the result. */
export const withoutUserConfig = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_COUNT: "0",
  GIT_CONFIG_PARAMETERS: "",
};

/** Runs Git on the repository in `gitDirectory`, and never prompts. */
export async function git(gitDirectory: string, args: string[], options: GitOptions = {}): Promise<RunResult> {
  const removed = Object.keys(process.env).filter((name) => inherited.test(name));
  const settings = [...always, ...(options.config ?? [])].flatMap((setting) => ["-c", setting]);
  const result = await runProgram("git", [`--git-dir=${gitDirectory}`, ...settings, ...args], {
    env: { ...Object.fromEntries(removed.map((name) => [name, undefined])), ...quiet, ...options.env },
    input: options.input,
    signal: options.signal,
    timeoutMs: 10 * 60_000,
    maxOutputBytes: 256 * 1024 * 1024,
  });
  if (result.code !== 0) throw new GitFailure(result.stderr.trim() || `git ended with exit code ${result.code}`);
  return result;
}
