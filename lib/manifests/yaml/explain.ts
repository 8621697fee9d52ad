import type { ErrorCode, YAMLError } from "yaml";
import { Unreadable } from "@/lib/manifests/limits";
import { lineAt } from "./documents";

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

export function explain({ code, message }: YAMLError, line: string): [cause: string, fix: string] {
  if (/^ *\t/.test(line) && !/^\s*["\]}[{]/.test(line))
    return ["the line is indented with a tab", "Indent with spaces."];
  if (/^ *[\u00a0\u2000-\u200b\u3000]/.test(line))
    return ["the line is indented with a character that only looks like a space", "Type the indentation again."];
  if (/[:-]\u00a0/.test(line)) return ["a no-break space stands where a space belongs", "Type the space again."];
  if (/^\s*\/[/*]/.test(line)) return ["it holds a comment that starts with a slash", "Remove it, or start it with #."];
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

const strays: [sign: RegExp, cause: string, fix: string][] = [
  [/(?<=^|\n)<{7} /, "it holds a Git merge conflict", "Resolve the conflict."],
  [/(?<=^|\n)```/, "it holds a Markdown code fence", "Remove the lines with ```."],
  [/(?<=^|\n)\/[/*]/, "it holds a comment that starts with a slash", "Remove it, or start it with #."],
];

/** Finds text that got into a broken document from elsewhere. The parser reports it at some other line. */
export function strayText(text: string): Unreadable | undefined {
  for (const [sign, cause, fix] of strays) {
    const found = sign.exec(text);
    if (found) return invalidYaml(cause, fix, lineAt(text, found.index));
  }
  return undefined;
}
