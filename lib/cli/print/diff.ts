import { diffArrays, diffChars } from "diff";
import { stringify } from "yaml";
import { HIDDEN, type FieldChange } from "@/lib/model/plan";
import { count } from "@/lib/model/text";
import { indent, type Style } from "./style";

const contextLines = 3;
/** Where the style folds, a diff keeps this many lines at each end, and a line this many characters. */
const keptLines = 30;
const keptCharacters = 400;

function linesOf(value: unknown, other: unknown): string[] {
  if (value === null || value === undefined) return [];
  if (typeof value === "object") return stringify(value, { lineWidth: 0 }).trimEnd().split("\n");
  if (typeof value !== "string") return [String(value)];
  if (value.includes("\n") || (typeof other === "string" && other.includes("\n"))) {
    const sameEnd = typeof other !== "string" || other.endsWith("\n");
    return (sameEnd ? value.replace(/\n$/, "") : value).split("\n");
  }
  // Without quotes these would look unchanged: "", "a " and the text "80" beside the number 80.
  const ambiguous = value !== value.trim() || value === "" || (typeof other !== "string" && value === String(other));
  return [ambiguous ? JSON.stringify(value) : value];
}

/** Marks the characters that differ. A chance match of a letter or two inside a change is marked with it. */
function markPair(before: string, after: string, style: Style): [string, string] {
  const parts = style.isColorSupported ? diffChars(before, after, { maxEditLength: 120 }) : undefined;
  if (!parts) return [before, after];
  const side = (other: "added" | "removed"): string => {
    const runs: { text: string; marked: boolean }[] = [];
    for (const [index, part] of parts.entries()) {
      if (part[other]) continue;
      const marked = part.added || part.removed || (part.value.length < 3 && index > 0 && index < parts.length - 1);
      const last = runs.at(-1);
      if (last?.marked === marked) last.text += part.value;
      else runs.push({ text: part.value, marked });
    }
    return runs.map(({ text, marked }) => (marked ? style.inverse(text) : text)).join("");
  };
  return [side("added"), side("removed")];
}

/** The part of a very long line where it starts to differ from `other`. */
function excerpt(line: string, other: string, { folds }: Style): string {
  if (!folds || line.length <= 2 * keptCharacters) return line;
  let same = 0;
  while (same < line.length && line[same] === other[same]) same++;
  const start = Math.max(0, same - keptCharacters / 4);
  const gap = (length: number): string => (length > 0 ? `[… ${count(length, "character")}]` : "");
  return gap(start) + line.slice(start, start + keptCharacters) + gap(line.length - start - keptCharacters);
}

function printReplaced(removed: string[], added: string[], style: Style): string[] {
  const before = removed.map((line, index) => excerpt(line, added[index] ?? "", style));
  const after = added.map((line, index) => excerpt(line, removed[index] ?? "", style));
  const pairs = before
    .slice(0, Math.min(after.length, 200))
    .map((line, index) => markPair(line, after[index] ?? "", style));
  return [
    ...before.map((line, index) => style.red(`- ${pairs[index]?.[0] ?? line}`)),
    ...after.map((line, index) => style.green(`+ ${pairs[index]?.[1] ?? line}`)),
  ];
}

function printContext(lines: string[], head: number, tail: number, style: Style): string[] {
  const skipped = lines.length - head - tail;
  const shown =
    skipped < 2
      ? lines
      : [...lines.slice(0, head), `… ${count(skipped, "unchanged line")}`, ...lines.slice(head + skipped)];
  return shown.map((line) => style.dim(`  ${excerpt(line, "", style)}`));
}

function printDiff(before: unknown, after: unknown, style: Style): string[] {
  const [from, to] = [linesOf(before, after), linesOf(after, before)];
  const parts = diffArrays(from, to, { maxEditLength: 2000 });
  if (!parts) return printReplaced(from, to, style);
  return parts.flatMap((part, index) => {
    const next = parts[index + 1];
    if (part.removed) return printReplaced(part.value, next?.added ? next.value : [], style);
    if (part.added) return parts[index - 1]?.removed ? [] : printReplaced([], part.value, style);
    return printContext(part.value, index === 0 ? 0 : contextLines, next ? contextLines : 0, style);
  });
}

export function printValues(before: unknown, after: unknown, style: Style): string[] {
  const lines = printDiff(before, after, style);
  const left = lines.length - 2 * keptLines;
  if (!style.folds || left <= 2 * keptLines) return lines;
  const gap = style.yellow(`… ${count(left, "more line")}, which --verbose shows`);
  return [...lines.slice(0, keptLines), gap, ...lines.slice(-keptLines)];
}

export function printField({ path, before, after, hidden }: FieldChange, style: Style): string[] {
  if (hidden && JSON.stringify(before) === JSON.stringify(after))
    return [`${path}  ${style.yellow(`changes ${HIDDEN}`)}`];
  return [path, ...indent(printValues(before, after, style))];
}
