import { mkdirSync, writeFileSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isOffshootError } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { isExecutable, onPath } from "@/lib/programs/installed";
import { locate } from "@/lib/programs/locate";
import { runProgram, type ProgramOptions, type RunResult } from "@/lib/programs/run";
import { SMALL_FILE_BYTES, Unrenderable } from "./boundary";
import { RenderLedger, type YamlContext } from "./ledger";
import { overLimit, Unreadable } from "./limits";
import { OutOfMemory, renderMemory, type MemoryShare } from "./memory";

export interface RenderTimeout extends YamlContext {
  milliseconds?: number;
  /** How much of that is used up. All the Kustomizations and charts of one render share it. */
  spent?: { milliseconds: number };
  /** Called with a line of progress while a program is being downloaded. */
  report?: (line: string) => void;
  /** Called each time that a program has been started, while this thread has nothing to do. */
  meanwhile?: () => void;
}

/** The place where a program renders: it holds only files that were checked, and is removed afterwards. */
export interface Workspace {
  folder: string;
  /** Aborts when the time is up. */
  signal: AbortSignal;
  ledger: RenderLedger;
  /** Writes a file into the folder, and returns its absolute path. */
  write(path: string, content: string | Uint8Array): Promise<string>;
  /**
   * Runs the program with an empty home and none of this process's variables. It may be ended and started again with more
   * memory, and `beforeEach` is called before each start.
   */
  run(args: readonly string[], env?: ProgramOptions["env"], beforeEach?: () => Promise<void>): Promise<RunResult>;
}

/** The index of a large chart repository has some tens of MiB. */
const LARGEST_FILE_BYTES = 256 * 2 ** 20;

/** How Go's runtime says that it was refused memory, for its heap or for a thread. */
const refusedMemory =
  /^(fatal error: .*(out of|cannot allocate) memory|runtime(\/cgo)?: .*(pthread_create|OS thread))/m;

/** One line of a template can ask for all of a server's memory or disk, long before the time is up. */
async function runWithin(
  { bytes, signal }: MemoryShare,
  program: string,
  args: readonly string[],
  options: ProgramOptions,
): Promise<RunResult> {
  const [prlimit] = onPath("prlimit");
  const limited = prlimit ? [`--data=${bytes}`, `--fsize=${LARGEST_FILE_BYTES}`, "--", program] : [];
  // Collecting garbage is a third of a short run, so Go does it seldom, and harder as it nears GOMEMLIMIT.
  const env = { ...options.env, ...(prlimit && { GOGC: "800", GOMEMLIMIT: String(Math.round(bytes * 0.6)) }) };
  const result = await runProgram(prlimit ?? program, [...limited, ...args], { ...options, env, signal });
  // With no memory left for its own tables, the runtime can also crash before it has said why.
  if (result.code !== 0 && (refusedMemory.test(result.stderr) || /^SIG(SEGV|ABRT): /m.test(result.stderr)))
    throw new OutOfMemory();
  return result;
}

const located = new Map<string, string>();

/** Going past the time or the size limit is blamed on `file`. */
export async function inWorkspace<T>(
  name: "helm" | "kustomize",
  file: string,
  timeout: RenderTimeout,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const { signal: outer, report, milliseconds = limits.renderMilliseconds } = timeout;
  const { spent = { milliseconds: 0 }, ledger = new RenderLedger() } = timeout;
  const known = located.get(name);
  const program = known && isExecutable(known) ? known : (await locate([name], { signal: outer, report }))[name];
  located.set(name, program);
  const folder = await realpath(await mkdtemp(join(tmpdir(), "offshoot-render-")));
  const home = join(folder, "home");
  const deadline = new AbortController();
  const started = ledger.now();
  const end = started + milliseconds - spent.milliseconds;
  const check = (): void => {
    if (ledger.now() >= end) deadline.abort();
    else timer = setTimeout(check, end - ledger.now());
  };
  let timer = setTimeout(check, Math.max(0, end - started));
  const signal = AbortSignal.any([deadline.signal, ...(outer ? [outer] : [])]);
  try {
    await mkdir(home);
    return await work({
      folder,
      signal,
      ledger,
      async write(path, content) {
        const file = join(folder, path);
        await yieldIfBusy();
        signal.throwIfAborted();
        mkdirSync(dirname(file), { recursive: true });
        if (content.length < SMALL_FILE_BYTES) writeFileSync(file, content);
        else await writeFile(file, content);
        return file;
      },
      run: (args, env, beforeEach) =>
        renderMemory
          .run({ signal, waiting: ledger.waiting }, async (share) => {
            await beforeEach?.();
            const running = runWithin(share, program, args, {
              cwd: folder,
              isolated: true,
              timeoutMs: 2 * milliseconds,
              maxOutputBytes: limits.manifestBytes,
              env: { ...env, HOME: home, TMPDIR: home },
            });
            timeout.meanwhile?.();
            return running;
          })
          .catch((error: unknown) => {
            throw error instanceof Unreadable ? new Unrenderable(error.complaint, file) : error;
          }),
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
    spent.milliseconds += ledger.now() - started;
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
