import { createInterface } from "node:readline/promises";
import { escapeControls, jsonText } from "./print/escape";
import { styleFor, type Style } from "./print/style";

/** Turns a value into lines. It is given a copy of the value in which no text can drive the terminal. */
export type Printer<Value> = (value: Value, style: Style) => string[];

export type Format = "text" | "json" | "markdown";

function send(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((sent) => stream.write(text, () => sent()));
}

const joined = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

/** Results go to standard output. Progress, questions and errors go to standard error. */
export class Terminal {
  readonly style = styleFor(process.stdout);
  readonly noteStyle = styleFor(process.stderr);
  /** Lines can be drawn over. */
  readonly animated = Boolean(process.stderr.isTTY) && process.env.TERM !== "dumb";
  private readonly closing = new AbortController();
  /** Aborts when nobody reads standard output any more. */
  readonly closed = this.closing.signal;
  private answered = false;
  private liveLines: string[] = [];

  constructor(readonly format: Format) {
    // `| head` must not end a deploy halfway.
    process.stdout.on("error", () => this.closing.abort());
    process.stderr.on("error", () => undefined);
  }

  get json(): boolean {
    return this.format === "json";
  }

  /** Some CI systems give a job a terminal that nobody sits at. */
  get interactive(): boolean {
    return (
      Boolean(process.stdin.isTTY && process.stderr.isTTY) &&
      !process.stdin.readableEnded &&
      !/^(true|1)$/i.test(process.env.CI ?? "")
    );
  }

  /** With `-o json` or `-o markdown`, the first call prints the one document. */
  document<Value>(value: Value, markdown?: (value: Value) => string): void {
    if (this.format === "text" || this.answered) return;
    this.answered = true;
    const text = this.json ? jsonText(value) : markdown?.(escapeControls(value));
    if (text !== undefined) process.stdout.write(`${text}\n`);
  }

  /** The command's result, in the form that was asked for. */
  answer<Value>(value: Value, print: Printer<Value>, markdown?: (value: Value) => string): void {
    this.document(value, markdown);
    this.show(value, print);
  }

  /** Prints nothing with `-o json`. With `-o markdown` it goes to standard error, so that a job's log still has it. */
  show<Value>(value: Value, print: Printer<Value>): void {
    if (this.format === "text") this.aboveLive(process.stdout, print(escapeControls(value), this.style));
    if (this.format === "markdown") this.note(value, print);
  }

  note<Value>(value: Value, print: Printer<Value>): void {
    this.aboveLive(process.stderr, print(escapeControls(value), this.noteStyle));
  }

  /** Lines that are safe already. Resolves when they are taken, so that a flood does not pile up in memory. */
  stream(lines: string[]): Promise<void> {
    return send(process.stdout, joined(lines));
  }

  /** Replaces the lines at the bottom of the terminal. */
  live(lines: string[]): void {
    if (!this.animated || lines.length + this.liveLines.length === 0) return;
    const erase = this.liveLines.length > 0 ? `\r\x1b[${this.liveLines.length}A\x1b[J` : "";
    this.liveLines = lines
      .map((line) => line.replaceAll("\n", " "))
      .slice(0, Math.max(1, (process.stderr.rows || 24) - 2));
    // Wrapping is off while they are drawn, so each takes exactly one row.
    process.stderr.write(`${erase}\x1b[?7l${joined(this.liveLines)}\x1b[?7h`);
  }

  /** Anything but yes is no. */
  async confirm(question: string, signal: AbortSignal): Promise<boolean> {
    this.live([]);
    const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
    const ended = new Promise<undefined>((resolve) => reader.once("close", resolve));
    try {
      const asked = reader.question(`${this.noteStyle.bold(escapeControls(question))} [y/N] `, { signal });
      const answer = await Promise.race([asked, ended]).catch(() => undefined);
      // Ctrl-C and Ctrl-D leave the cursor on the question's line.
      if (answer === undefined) process.stderr.write("\n");
      return /^y(es)?$/i.test(answer?.trim() ?? "");
    } finally {
      reader.close();
    }
  }

  async flush(): Promise<void> {
    await Promise.all([send(process.stdout, ""), send(process.stderr, "")]);
  }

  private aboveLive(stream: NodeJS.WriteStream, lines: string[]): void {
    const kept = this.liveLines;
    this.live([]);
    stream.write(joined(lines));
    this.live(kept);
  }
}
