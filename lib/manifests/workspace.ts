import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isOffshootError } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import { isExecutable, onPath } from "@/lib/programs/installed";
import { locate } from "@/lib/programs/locate";
import { runProgram, type ProgramOptions, type RunResult } from "@/lib/programs/run";
import { Unrenderable } from "./boundary";
import { overLimit } from "./limits";

export interface RenderTimeout {
  signal?: AbortSignal;
  milliseconds?: number;
  /** How much of that is used up. All the Kustomizations and charts of one render share it. */
  spent?: { milliseconds: number };
  /** Called with a line of progress while a program is being downloaded. */
  report?: (line: string) => void;
}

/** The place where a program renders: it holds only files that were checked, and is removed afterwards. */
export interface Workspace {
  folder: string;
  /** Aborts when the time is up. */
  signal: AbortSignal;
  /** Writes a file into the folder, and returns its absolute path. */
  write(path: string, content: string | Uint8Array): Promise<string>;
  /** Runs the program with an empty home and none of this process's variables. */
  run(args: readonly string[], env?: ProgramOptions["env"]): Promise<RunResult>;
}

const MEMORY_GIB = 2;
/** The index of a large chart repository has some tens of MiB. */
const LARGEST_FILE_BYTES = 256 * 2 ** 20;

const outOfMemory = {
  code: "too-large",
  message: `Rendering needs more than the limit of ${MEMORY_GIB} GiB of memory.`,
  fix: "Look for a loop or a value that grows without end.",
};

/** One line of a template can ask for all of a server's memory or disk, long before the time is up. */
function withLimitedMemory(program: string): string[] {
  const [prlimit] = onPath("prlimit");
  return prlimit
    ? [prlimit, `--data=${MEMORY_GIB * 2 ** 30}`, `--fsize=${LARGEST_FILE_BYTES}`, "--", program]
    : [program];
}

const located = new Map<string, string>();

/** Going past the time or the size limit is blamed on `file`. */
export async function inWorkspace<T>(
  name: "helm" | "kustomize",
  file: string,
  { signal: outer, report, milliseconds = limits.renderMilliseconds, spent = { milliseconds: 0 } }: RenderTimeout,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const known = located.get(name);
  const program = known && isExecutable(known) ? known : (await locate([name], { signal: outer, report }))[name];
  located.set(name, program);
  const folder = await realpath(await mkdtemp(join(tmpdir(), "offshoot-render-")));
  const home = join(folder, "home");
  const deadline = new AbortController();
  const started = performance.now();
  const timer = setTimeout(() => deadline.abort(), Math.max(0, milliseconds - spent.milliseconds));
  const signal = AbortSignal.any([deadline.signal, ...(outer ? [outer] : [])]);
  try {
    await mkdir(home);
    return await work({
      folder,
      signal,
      async write(path, content) {
        signal.throwIfAborted();
        await mkdir(dirname(join(folder, path)), { recursive: true });
        await writeFile(join(folder, path), content);
        return join(folder, path);
      },
      async run(args, env) {
        const [command = program, ...before] = withLimitedMemory(program);
        const result = await runProgram(command, [...before, ...args], {
          cwd: folder,
          isolated: true,
          signal,
          timeoutMs: 2 * milliseconds,
          maxOutputBytes: limits.manifestBytes,
          env: { ...env, HOME: home, TMPDIR: home },
        });
        if (/^fatal error: .*(out of|cannot allocate) memory/m.test(result.stderr))
          throw new Unrenderable(outOfMemory, file);
        return result;
      },
    });
  } catch (error) {
    if (deadline.signal.aborted) {
      const message = `Rendering took longer than the limit of ${milliseconds / 1000} s.`;
      const fix = "Look for a loop that does not end, or a repository that does not answer.";
      throw new Unrenderable({ code: overLimit.time.code, message, fix }, file);
    }
    if (isOffshootError(error) && error.code === "program-output") throw new Unrenderable(overLimit.bytes, file);
    throw error;
  } finally {
    clearTimeout(timer);
    spent.milliseconds += performance.now() - started;
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
