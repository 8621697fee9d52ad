import { spawn, type ChildProcess, type ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import { basename } from "node:path";
import { OffshootError } from "@/lib/model/error";

export interface ProgramOptions {
  cwd?: string;
  /** Added to this process's variables. `undefined` takes one away. */
  env?: Record<string, string | undefined>;
  /** Passes on none of this process's variables, for a program that reads a branch's files. */
  isolated?: boolean;
  input?: string | Uint8Array;
  timeoutMs?: number;
  /** The most that it may write to standard output. */
  maxOutputBytes?: number;
  /** Called with the program's standard error as it is written. */
  onStderr?: (chunk: Buffer) => void;
  signal?: AbortSignal;
}

export interface RunResult {
  /** The exit code. A program that a signal ended has 128. */
  code: number;
  stdout: string;
  /** Standard output as it was written. */
  bytes: Buffer;
  /** The last 64 KiB of standard error. */
  stderr: string;
}

const STDERR_BYTES = 64 * 1024;
/** How long standard error may stay open after the program has ended. */
const LINGER_MS = 100;
const hasGroups = process.platform !== "win32";

/** Also ends what the program started, such as Git's transport, which would hold the pipes open. */
function endGroup(child: ChildProcess): void {
  try {
    if (hasGroups && child.pid) process.kill(-child.pid, "SIGKILL");
    else child.kill("SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

const running = new Set<ChildProcess>();
const endAll = (): void => running.forEach(endGroup);

/** A program in a group of its own does not get the terminal's Ctrl-C, so it is ended when this process exits. */
function track(child: ChildProcess): void {
  if (running.size === 0) process.once("exit", endAll);
  running.add(child);
}

function untrack(child: ChildProcess): void {
  if (running.delete(child) && running.size === 0) process.off("exit", endAll);
}

/**
 * Calls back once the program has ended and its output is read. What it leaves running, such as a credential plugin's
 * browser or SSH's shared connection, may keep standard error open, and is neither waited for nor ended.
 */
function whenDone(child: ChildProcessWithoutNullStreams, done: (code: number | null) => void): void {
  const leave = (): void => {
    if (child.stderr.closed) return;
    (child.stderr as Socket).removeAllListeners("data").unref();
    child.off("close", done);
    done(child.exitCode);
  };
  // The immediate comes after a poll for input, so a busy process loses nothing that was written before the end.
  const linger = (): void => void setTimeout(() => setImmediate(leave), LINGER_MS).unref();
  child.once("exit", () => (child.stdout.closed ? linger() : child.stdout.once("close", linger)));
  child.once("close", done);
}

function cannotStart(name: string, error: NodeJS.ErrnoException): OffshootError {
  const missing = error.code === "ENOENT";
  return new OffshootError({
    class: "unavailable",
    code: "program-missing",
    message: missing ? `The program ${name} was not found.` : `The program ${name} cannot be run: ${error.message}.`,
    fix: `Install ${name}, and check that it is on PATH and may be run.`,
    cause: error,
  });
}

/**
 * Runs a program with no shell and no terminal, and gives its result whatever the exit code. It rejects with
 * `program-missing`, `program-timeout`, `program-output` or the signal's reason.
 */
export function runProgram(program: string, args: readonly string[], options: ProgramOptions = {}): Promise<RunResult> {
  const { cwd, input, signal, timeoutMs = 60_000, maxOutputBytes = 64 * 1024 * 1024 } = options;
  const name = basename(program);
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const env = { ...(options.isolated ? {} : process.env), ...options.env } as NodeJS.ProcessEnv;
    const child = spawn(program, args, { cwd, env, detached: hasGroups, windowsHide: true });
    track(child);

    let failure: unknown;
    const fail = (error: unknown): void => {
      failure ??= error;
      endGroup(child);
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const abort = (): void => fail(signal?.reason);
    signal?.addEventListener("abort", abort);
    const timer = setTimeout(() => {
      const message = `${name} did not finish within the limit of ${timeoutMs / 1000} s.`;
      const fix = "Check what it is waiting for, and try again.";
      fail(new OffshootError({ class: "unavailable", code: "program-timeout", message, fix }));
    }, timeoutMs);

    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = Buffer.alloc(0);
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxOutputBytes) return void chunks.push(chunk);
      const message = `${name} wrote more than the limit of ${maxOutputBytes.toLocaleString("en")} bytes.`;
      fail(new OffshootError({ class: "too-large", code: "program-output", message, fix: "Give it a smaller input." }));
    });
    child.stderr.on("data", (chunk: Buffer) => (stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_BYTES)));
    if (options.onStderr) child.stderr.on("data", options.onStderr);
    // A program may exit without reading its input.
    child.stdin.on("error", () => undefined).end(input);

    child.on("error", (error) => (failure ??= cannotStart(name, error)));
    whenDone(child, (code) => {
      untrack(child);
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      if (failure) return reject(failure);
      const bytes = Buffer.concat(chunks);
      resolve({ code: code ?? 128, stdout: bytes.toString(), bytes, stderr: stderr.toString() });
    });
  });
}

/** Standard output of a program that must succeed. Any other exit code is `program-failed`. */
export async function outputOf(program: string, args: readonly string[], options?: ProgramOptions): Promise<string> {
  const { code, stdout, stderr } = await runProgram(program, args, options);
  if (code === 0) return stdout;
  const lastLines = (stderr.trim() || stdout.trim()).split("\n").slice(-5).join("\n");
  throw new OffshootError({
    class: "unavailable",
    code: "program-failed",
    message: `${basename(program)} ended with exit code ${code}${lastLines ? `: ${lastLines}` : "."}`,
    fix: "Correct what it reports, and try again.",
  });
}
