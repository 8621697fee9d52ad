import { Composer, Lexer, LineCounter, Parser, type CST, type ParsedNode, type YAMLError } from "yaml";
import { limits } from "@/lib/model/limits";
import { overLimit, Unreadable } from "@/lib/manifests/limits";
import { lineAt } from "./documents";
import { explain, invalidYaml, strayText } from "./explain";
import { lastOpening, standardise } from "./lenient";

export interface Syntax {
  root: ParsedNode | null;
  text: string;
  lineOf(position: number): number;
}

/**
 * Stops once it is past `most`. Lexing holds nothing in memory, so a document that is too large for the parser is refused
 * here, before it.
 */
export function countTokens(text: string, most: number): number {
  const isLong = text.length > limits.documentTokens;
  let [tokens, brackets] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    // Line ends and comments take memory too, but less.
    tokens += token > " " ? 1 : 0.2;
    if (tokens > most) break;
    if (!isLong) continue;
    if (token.length > limits.valueBytes) throw new Unreadable(overLimit.value, 1);
    brackets += token === "[" || token === "{" ? 1 : token === "]" || token === "}" ? -1 : 0;
    if (brackets > limits.nesting) throw new Unreadable(overLimit.nesting, 1);
    if (tokens > limits.documentTokens) throw new Unreadable(overLimit.tokens, 1);
  }
  return Math.ceil(tokens);
}

function* tokenTree(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const token of new Lexer().lex(text)) {
    for (const complete of parser.next(token)) {
      yield complete;
      if (complete.type === "error") return;
    }
    // The document and a scalar are on the stack as well.
    if (parser.stack.length > limits.nesting + 2) throw new Unreadable(overLimit.nesting, lines.lineStarts.length);
  }
  yield* parser.end();
}

function compose(text: string): Syntax & { error: YAMLError | undefined } {
  const lines = new LineCounter();
  // Every scalar stays text here, to be read by kubectl's rules.
  const composer = new Composer({ schema: "failsafe", resolveKnownTags: false, uniqueKeys: false, merge: false });
  const documents = composer.compose(tokenTree(text, lines), true, text.length);
  const stackTraceLimit = Error.stackTraceLimit;
  // A file that is no YAML at all gives an error for each token, and only the first is wanted.
  Error.stackTraceLimit = 0;
  try {
    const [document] = documents;
    const error = document?.errors.reduce<YAMLError | undefined>(
      (first, next) => (first && first.pos[0] <= next.pos[0] ? first : next),
      undefined,
    );
    return { root: document?.contents ?? null, text, error, lineOf: (position) => lines.linePos(position).line };
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

// eslint-disable-next-line no-control-regex
const controlCharacter = /[\0-\x08\x0b\x0c\x0e-\x1f]/;

/** One document's nodes. Throws `Unreadable` at its first error, since the later ones mostly follow from it. */
export function parseSyntax(text: string, mostRepairs?: number): Syntax {
  const control = controlCharacter.exec(text);
  if (control) {
    const name = `U+${control[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
    const fix = "Remove it, and save the file as UTF-8 text.";
    throw invalidYaml(`it holds the control character ${name}`, fix, lineAt(text, control.index));
  }
  const strict = compose(text);
  if (!strict.error) return strict;
  const standard = standardise(text, mostRepairs);
  const lenient = standard === text ? strict : compose(standard);
  if (!lenient.error) return lenient;
  const stray = strayText(text);
  if (stray) throw stray;
  const [first, later] = [locate(strict, strict.error), locate(lenient, lenient.error)];
  // An error on a line that was rewritten comes of a quote or bracket that was never closed and took that line in.
  const { error, line, source } =
    later.source === text.split("\n", later.line).at(-1) && later.line > first.line && !/^\s*$/.test(later.source)
      ? later
      : first;
  throw invalidYaml(...explain(error, source), line);
}

function locate({ text, lineOf }: Syntax, error: YAMLError): { error: YAMLError; line: number; source: string } {
  const position = Math.min(error.pos[0], text.length - 1);
  // The parser misses a quote or a bracket where its content ends, and people look for it where that starts.
  const unclosed = /^(Missing closing|Flow (map|sequence))/.test(error.message)
    ? lastOpening(text, position)
    : undefined;
  const line = lineOf(unclosed ?? position);
  return { error, line, source: text.split("\n", line).at(-1) ?? "" };
}
