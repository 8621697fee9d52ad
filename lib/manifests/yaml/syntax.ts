import { Composer, Lexer, LineCounter, Parser, type CST, type ErrorCode, type ParsedNode, type YAMLError } from "yaml";
import { limits } from "@/lib/model/limits";
import { overLimit, Unreadable } from "@/lib/manifests/limits";
import { lineAt } from "./documents";
import { lastOpening, standardise } from "./lenient";

export interface Syntax {
  root: ParsedNode | null;
  text: string;
  lineOf(position: number): number;
}

export function invalidYaml(cause: string, fix: string, line: number): Unreadable {
  return new Unreadable({ code: "invalid-yaml", message: `This is not valid YAML: ${cause}.`, fix }, line);
}

const QUOTE = "If it is meant as text, put the value in single quotes.";
const ALIGN = "Line it up with the keys or items that it belongs with, and check the line above.";

/** The parser's own messages quote the source, which may be a Secret's value. */
const explanations: Partial<Record<ErrorCode, [cause: string, fix: string]>> = {
  TAB_AS_INDENT: ["the line is indented with a tab", "Indent with spaces."],
  BAD_INDENT: ["the indentation does not fit the lines above", ALIGN],
  BAD_DQ_ESCAPE: ["a backslash in double quotes starts no known escape", "Double the backslash, or use single quotes."],
  BAD_SCALAR_START: ["a value starts with a character that YAML reserves", QUOTE],
  BLOCK_AS_IMPLICIT_KEY: [
    "a value holds a colon and a space, or the next line is indented too far",
    `${QUOTE} Otherwise check the indentation.`,
  ],
  MULTILINE_IMPLICIT_KEY: [
    "a key has no colon and space after it, or is indented wrongly",
    "Write `key: value`, lined up with its neighbours.",
  ],
  BLOCK_IN_FLOW: [
    "a bracket is not closed, or a comma is missing",
    "Close the bracket, and put commas between its items.",
  ],
  KEY_OVER_1024_CHARS: ["a key is longer than 1,024 characters", "Check the indentation of the long text above it."],
};

function explain({ code, message }: YAMLError, line: string): [cause: string, fix: string] {
  if (/^ *\t/.test(line) && !/^\s*["\]}[{]/.test(line))
    return ["the line is indented with a tab", "Indent with spaces."];
  if (/^ *[\u00a0\u2000-\u200b\u3000]/.test(line))
    return ["the line is indented with a character that only looks like a space", "Type the indentation again."];
  if (/^Missing closing/.test(message)) return ["a quote is never closed", "Add the closing quote."];
  if (/^Flow (map|sequence)/.test(message)) return ["a bracket is never closed", "Add the closing bracket."];
  if (/^Missing ,|^Unexpected ,/.test(message))
    return ["a comma is missing or left over", "Put one comma between items."];
  if (/^Implicit map keys need/.test(message)) return ["a key has no colon and space after it", "Write `key: value`."];
  return (
    explanations[code] ?? [
      "something stands where it cannot",
      `Check the indentation, quotes and brackets here and on the line above. ${QUOTE}`,
    ]
  );
}

/** Lexing holds nothing in memory, so a document that is too large for the parser is refused before it. */
function checkLength(text: string): void {
  if (text.length <= limits.documentTokens) return;
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    if (token.length > limits.valueBytes) throw new Unreadable(overLimit.value, 1);
    // Line ends and comments take memory too, but less.
    tokens += token > " " ? 1 : 0.2;
    if (tokens > limits.documentTokens) throw new Unreadable(overLimit.tokens, 1);
  }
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
export function parseSyntax(text: string): Syntax {
  const control = controlCharacter.exec(text);
  if (control) {
    const name = `U+${control[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
    const fix = "Remove it, and save the file as UTF-8 text.";
    throw invalidYaml(`it holds the control character ${name}`, fix, lineAt(text, control.index));
  }
  const conflict = /(?<=^|\n)<{7} /.exec(text);
  if (conflict)
    throw invalidYaml("it holds a Git merge conflict", "Resolve the conflict.", lineAt(text, conflict.index));
  checkLength(text);
  const strict = compose(text);
  if (!strict.error) return strict;
  const standard = standardise(text);
  const lenient = standard === text ? strict : compose(standard);
  if (!lenient.error) return lenient;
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
