import { createInterface } from "node:readline/promises";
import { addAbortSignal, Writable } from "node:stream";
import { type Invocation, usageError } from "./invocation";

const MOST_BYTES = 1 << 20;

async function askUnseen(question: string, signal: AbortSignal): Promise<string> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output: nowhere, terminal: true });
  // The terminal is raw meanwhile, and sends no signal by itself.
  reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  process.stderr.write(question);
  try {
    return await reader.question("", { signal });
  } finally {
    reader.close();
    process.stderr.write("\n");
  }
}

async function readPiped(signal: AbortSignal): Promise<string> {
  let text = "";
  for await (const chunk of addAbortSignal(signal, process.stdin.setEncoding("utf8")))
    if ((text += chunk).length > MOST_BYTES) break;
  return text.replace(/\r?\n$/, "");
}

/** A value that must stay out of the shell's history: from the variable of its name, else asked for or piped in. */
export async function readSecret({ terminal, signal }: Invocation, name: string): Promise<string> {
  const exported = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  const canRead = !process.stdin.isTTY && !process.stdin.readableEnded;
  const value =
    exported ??
    (terminal.interactive ? await askUnseen(`Value of ${name}: `, signal) : canRead ? await readPiped(signal) : "");
  if (value !== "") return value;
  throw usageError(`The secret ${name} was given no value.`, `Export the variable ${name}, or pipe the value in.`);
}
