import { fstatSync } from "node:fs";
import { PassThrough } from "node:stream";
import type { Command } from "commander";
import { environmentCommand, examples, filled } from "@/lib/cli/flags";
import { exitCodes, type Invocation, usageError } from "@/lib/cli/invocation";
import { resizeFrame, type Channels } from "@/lib/model/channels";
import { abandonable } from "@/lib/model/waiting";
import { attach } from "@/lib/network/attach";

/** What a shell reports for a program whose reader has left. */
const BROKEN_PIPE = 141;

interface ExecFlags {
  container?: string;
  stdin?: boolean;
  tty?: boolean;
}

function windowSize(): { columns?: number; rows?: number } {
  const { columns, rows } = process.stdout.isTTY ? process.stdout : process.stderr;
  return columns && rows ? { columns, rows } : {};
}

/** Passes each key on as it is, Ctrl-C too. Gives the function that puts the terminal back. */
function takeTerminal(channels: Channels): () => void {
  function resize(): void {
    const { columns, rows } = windowSize();
    if (columns && rows) void channels.send(resizeFrame(columns, rows));
  }
  process.stdin.setRawMode(true);
  for (const stream of [process.stdout, process.stderr]) stream.on("resize", resize);
  return () => void process.stdin.setRawMode(false);
}

function hasInput(): boolean {
  const input = fstatSync(0);
  return input.isFIFO() || (input.isFile() && input.size > 0);
}

async function run(
  invocation: Invocation,
  name: string,
  workload: string,
  words: string[],
  flags: ExecFlags,
): Promise<void> {
  const { terminal } = invocation;
  const note = (text: string): void => terminal.note(text, (line, style) => [style.dim(line)]);
  if (terminal.json)
    throw usageError("exec passes the command's own output on, so it prints no JSON.", "Leave out -o json.");
  const dashes = invocation.args.indexOf("--");
  if (dashes >= 0 && invocation.args.length - dashes - 1 > words.length)
    throw usageError("No workload is named before --.", "Name one, as in `offshoot exec web -- ls`.");
  const isShell = words.length === 0;
  const tty = Boolean((flags.tty || isShell) && process.stdin.isTTY);
  const stdin = Boolean(flags.stdin || flags.tty || isShell);
  if (flags.tty && !tty) note("Standard input is not a terminal, so the command gets none.");
  if (!stdin && hasInput()) note("Standard input is not passed on without -i.");

  const offshoot = await invocation.connect();
  const signal = AbortSignal.any([invocation.signal, terminal.closed]);
  const query = { workload, container: flags.container, command: isShell ? undefined : words, stdin, tty };
  const channels = await offshoot.exec(name, { ...query, ...(tty && windowSize()) }, signal);
  invocation.started.add(channels);
  const restore = tty ? takeTerminal(channels) : undefined;
  try {
    // A terminal that is destroyed cannot leave raw mode.
    const input = stdin ? process.stdin.pipe(new PassThrough()) : undefined;
    if (input) process.stdin.once("error", (error) => input.destroy(error));
    const streams = { stdin: input, stdout: process.stdout, stderr: process.stderr };
    invocation.exitCode = await abandonable(attach(channels, streams), signal);
  } catch (error) {
    if (invocation.signal.aborted) invocation.exitCode = exitCodes.interrupted;
    else if (terminal.closed.aborted || Object(error).code === "EPIPE") invocation.exitCode = BROKEN_PIPE;
    else throw error;
  } finally {
    restore?.();
  }
}

export function addExec(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "exec", ({ length }, _flags, passedOn) => length - passedOn < 2)
    .description("Run a command in a container, or open a shell there")
    .argument("<workload>", "such as web, deployment/web or a pod's name", filled)
    .argument("[command...]", "after --, the program and its arguments (a shell)")
    .option("-c, --container <container>", "the container (the pod's first)", filled)
    .option("-i, --stdin", "pass standard input on")
    .option("-t, --tty", "give the command a terminal")
    .action((name: string, workload: string, words: string[], flags: ExecFlags) =>
      run(invocation, name, workload, words, flags),
    );
  examples(
    command,
    "offshoot exec review-1 web",
    "offshoot exec review-1 db -- pg_dump shop > shop.sql",
    "offshoot exec review-1 db -i -- psql shop < shop.sql",
  );
}
