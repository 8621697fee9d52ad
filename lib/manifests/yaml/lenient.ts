import { CST, Lexer } from "yaml";

interface Token {
  type: string | null;
  source: string;
  start: number;
}

function* tokensOf(text: string): Generator<Token> {
  let start = 0;
  let atScalar = false;
  for (const source of new Lexer().lex(text)) {
    const type: string | null = atScalar ? "plain" : CST.tokenType(source);
    atScalar = type === "scalar";
    yield { type, source, start };
    if (type !== "scalar" && type !== "doc-mode" && type !== "flow-error-end") start += source.length;
  }
}

const opens = ({ type }: Token): boolean => type === "flow-map-start" || type === "flow-seq-start";
const closes = ({ type }: Token): boolean => type === "flow-map-end" || type === "flow-seq-end";
const isQuoted = ({ type }: Token): boolean => type === "single-quoted-scalar" || type === "double-quoted-scalar";

/** Where the first quoted text or bracket at or after `from` starts, outside any other. */
function nextOpening(text: string, from: number): number | undefined {
  let cutShort: number | undefined;
  let depth = 0;
  for (const token of tokensOf(text)) {
    if (depth === 0 && (opens(token) || isQuoted(token))) cutShort = token.start;
    if (opens(token)) depth++;
    else if (closes(token)) depth = Math.max(depth - 1, 0);
    const broken =
      token.type === "flow-error-end" ||
      (isQuoted(token) && endOf(text, token.start) !== token.start + token.source.length);
    if (broken && cutShort !== undefined && cutShort >= from) return cutShort;
    if (token.type === "flow-error-end") depth = 0;
  }
  return undefined;
}

/** Where the quoted text or bracket at `start` ends, when indentation does not count. */
function endOf(text: string, start: number): number | undefined {
  let depth = 0;
  for (const token of tokensOf(text.slice(start))) {
    if (opens(token)) depth++;
    else if (closes(token)) depth--;
    else if (!isQuoted(token)) continue;
    const end = start + token.start + token.source.length;
    if (depth === 0) return end < text.length ? end : undefined;
  }
  return undefined;
}

/** Where the quote or bracket starts that is still open at `position`. */
export function lastOpening(text: string, position: number): number | undefined {
  const open: number[] = [];
  for (const token of tokensOf(text)) {
    if (token.start >= position) break;
    if (isQuoted(token) && token.start + token.source.length >= position && !/^(["']).*\1$/s.test(token.source))
      return token.start;
    if (opens(token)) open.push(token.start);
    else if (closes(token)) open.pop();
  }
  return open.at(-1);
}

/** Each repair reads the document again, so their number is bounded by the characters read. */
const MAX_WORK = 20_000_000;

export class TooManyRepairs extends Error {}

function indentContinuations(written: string, most: number): string {
  let text = written;
  for (let from = 0, work = 0; work < MAX_WORK; work += text.length) {
    if (work > most) throw new TooManyRepairs();
    const start = nextOpening(text, from);
    const end = start === undefined ? undefined : endOf(text, start);
    if (start === undefined || end === undefined) break;
    const lineStart = text.lastIndexOf("\n", start) + 1;
    const indent = " ".repeat(Math.min(start - lineStart + 1, 200));
    const lines = text.slice(start, end).split("\n");
    if (lines.length * indent.length > MAX_WORK) break;
    const indented = lines.join(`\n${indent}`);
    text = text.slice(0, start) + indented + text.slice(end);
    from = start + indented.length;
  }
  return text;
}

/**
 * Rewrites what kubectl takes and the YAML standard does not, keeping each line's number and meaning: quoted text and
 * brackets that go on with too little indentation, a comment with no space before it, and `\'`. It throws
 * `TooManyRepairs` once it has read more than `most` characters.
 */
export function standardise(written: string, most: number = Infinity): string {
  const text = indentContinuations(written, most);
  let result = "";
  for (const { type, source, start } of tokensOf(text)) {
    if (type === "double-quoted-scalar")
      result += source.replace(/\\./g, (escape) => (escape === "\\'" ? "'" : escape));
    else if (type === "comment" && /\S/.test(text[start - 1] ?? "")) result += ` ${source}`;
    else if (type !== "scalar" && type !== "doc-mode" && type !== "flow-error-end") result += source;
  }
  return result;
}
