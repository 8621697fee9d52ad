import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isOffshootError } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import { locate } from "@/lib/programs/locate";
import { run, type RunOptions, type RunResult } from "@/lib/programs/run";
import { Unrenderable } from "./boundary";
import { overLimit } from "./limits";

export interface Patience {
  signal?: AbortSignal;
  /** For all that one Kustomization or chart takes. */
  milliseconds?: number;
  /** Hears that a program is being fetched. */
  report?: (line: string) => void;
}

/** The place where a program renders: it holds only files that were checked, and is removed afterwards. */
export interface Workshop {
  folder: string;
  /** Aborts when the time is up. */
  signal: AbortSignal;
  /** Gives the file's whole path. */
  write(path: string, content: string | Uint8Array): Promise<string>;
  /** Runs the program with an empty home and none of this process's variables. */
  run(args: readonly string[], env?: RunOptions["env"]): Promise<RunResult>;
}

const located = new Map<string, string>();

/** Going past the time or the size limit is blamed on `file`. */
export async function inWorkshop<T>(
  name: "helm" | "kustomize",
  file: string,
  { signal: outer, report, milliseconds = limits.renderMilliseconds }: Patience,
  work: (workshop: Workshop) => Promise<T>,
): Promise<T> {
  const program = located.get(name) ?? (await locate([name], { signal: outer, report }))[name];
  located.set(name, program);
  const folder = await realpath(await mkdtemp(join(tmpdir(), "offshoot-render-")));
  const home = join(folder, "home");
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), milliseconds);
  const signal = AbortSignal.any([late.signal, ...(outer ? [outer] : [])]);
  const options = { cwd: folder, isolated: true, signal, timeoutMs: 2 * milliseconds };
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
      run: (args, env) =>
        run(program, args, {
          ...options,
          maxOutputBytes: limits.manifestBytes,
          env: { ...env, HOME: home, TMPDIR: home },
        }),
    });
  } catch (error) {
    if (late.signal.aborted) {
      const message = `Rendering took longer than the limit of ${milliseconds / 1000} s.`;
      const fix = "Look for a loop that does not end, or a repository that does not answer.";
      throw new Unrenderable({ code: overLimit.time.code, message, fix }, file);
    }
    if (isOffshootError(error) && error.code === "program-output") throw new Unrenderable(overLimit.bytes, file);
    if (isOffshootError(error) && error.code === "program-missing") located.delete(name);
    throw error;
  } finally {
    clearTimeout(timer);
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
