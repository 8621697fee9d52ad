import { hashOfValue } from "@/lib/manifests/generated/fields";
import { drawCall, generators } from "./generators";

/** One token of an action in Go's template language. A literal that is not closed is left for Helm to refuse. */
const token =
  /"(?:[^"\\\n]+|\\.)*"?|`[^`]*`?|'(?:[^'\\\n]+|\\.)*'?|[ \t\r\n]+-\}\}|\}\}|[$.\w\u0080-\uffff]+|[ \t\r\n]+|[^]/y;
const commentStart = /(-\s)?\/\*/y;
/** How much of a line, on each side of a call, names the call. */
const SITE_CHARACTERS = 120;

/** The command that is being read at one depth of parentheses. */
interface Command {
  /** The text to insert at the end of the call. */
  closing: string;
  /** The first argument of `tpl`, which is being wrapped. */
  operand?: "expected" | "open";
}

/** Names a call by its file and the text around it, which stays the same when other lines change. */
function siteOf(file: string, text: string, at: number): string {
  const before = text.slice(Math.max(0, at - SITE_CHARACTERS), at).replace(/^.*\n/s, "");
  const [after = ""] = text.slice(at, at + SITE_CHARACTERS).split("\n");
  return hashOfValue([file, before.trimStart(), after]);
}

function rewriteWord(word: string, command: Command, site: () => string): string {
  if (word.endsWith(".Release.Revision") && !word.includes(".Values.")) return '(include "offshoot.revision" 0 | atoi)';
  if (word === "keys") command.closing = " | sortAlpha";
  if (word === "tpl") {
    command.operand = "expected";
    return 'tpl (include "offshoot.template"';
  }
  const [name = ""] = word.split(".");
  const generator = generators.get(name);
  if (!generator) return word;
  const [opening, closing] = drawCall(site(), name, generator);
  // A function without arguments can itself be an argument, or have a field taken from it.
  if (generator.arity === 0) return `(${opening}${closing})${word.slice(name.length)}`;
  command.closing = closing;
  return opening;
}

/** Rewrites the action whose text starts at `start` into `output`, and gives the position after it. */
function rewriteAction(file: string, text: string, start: number, output: string[]): number {
  const outer: Command[] = [];
  let command: Command = { closing: "" };
  for (let at = start; at < text.length;) {
    token.lastIndex = at;
    const [word = ""] = token.exec(text) ?? [];
    const endsAction = /^\s*-?\}\}$/.test(word);
    const endsCommand = endsAction || word === "|" || word === ")";
    const isSpace = !endsAction && /^[ \t\r\n]/.test(word);
    if (command.operand && (endsCommand || (isSpace && command.operand === "open"))) {
      output.push(")");
      command.operand = undefined;
    } else if (command.operand && !isSpace) command.operand = "open";
    if (endsCommand) {
      output.push(command.closing);
      command = (word === ")" && outer.pop()) || { closing: "" };
    } else if (word === "(") {
      outer.push(command);
      command = { closing: "" };
    }
    const isFieldOfGroup = text[at - 1] === ")";
    output.push(isFieldOfGroup ? word : rewriteWord(word, command, () => siteOf(file, text, at)));
    at += word.length;
    if (endsAction) return at;
  }
  return text.length;
}

/**
 * Makes a template repeatable: each call of a generator asks Offshoot for its result first, also in the text that `tpl`
 * is given, and `keys` is sorted. `.Release.Revision`, which `helm template` leaves at 1, counts. No line moves.
 */
export function rewriteTemplate(file: string, text: string): string {
  const output: string[] = [];
  let at = 0;
  for (let open = text.indexOf("{{"); open >= 0; open = text.indexOf("{{", at)) {
    commentStart.lastIndex = open + 2;
    const isComment = commentStart.test(text);
    const end = isComment ? text.indexOf("*/", commentStart.lastIndex) : open + 2;
    if (end < 0) break;
    output.push(text.slice(at, end));
    at = isComment ? end : rewriteAction(file, text, end, output);
  }
  return output.join("") + text.slice(at);
}
