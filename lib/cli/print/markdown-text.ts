import { count } from "@/lib/model/text";
import { clip } from "./style";

const longestLine = 300;
const longestSentence = 1000;

function backticksAround(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

const flat = (text: string): string => text.replace(/\s+/g, " ").trim();

export function code(text: string): string {
  const shown = clip(flat(text), longestLine) || " ";
  const ticks = backticksAround(shown, 1);
  return shown.includes("`") ? `${ticks} ${shown} ${ticks}` : `${ticks}${shown}${ticks}`;
}

const plainWord = /^(?!.*(www\.|gh-\d))[("']*[\p{L}\p{N}][\p{L}\p{M}\p{N}'"(),./;=?…-]*:?$/iu;

/**
 * One line in which nothing is markup. A forge finds mentions, references and links after it has undone backslash
 * escapes, and passes over only code. So every word that is more than letters and punctuation becomes code.
 */
export function prose(text: string): string {
  const words = clip(flat(text), longestSentence).match(/`[^`]+`[.,;:]?(?= |$)|\S+/g) ?? [];
  return words
    .map((word, index) => {
      const [, quoted, after = ""] = /^`([^`]+)`(.?)$/.exec(word) ?? [];
      if (quoted !== undefined && /^[.,;:]?$/.test(after)) return code(quoted) + after;
      const startsList = index === 0 && /^\d+[.)]$/.test(word);
      if (plainWord.test(word) && !startsList) return word;
      const [, bare = word, mark = ""] = /^(.+?)([.,;]?)$/.exec(word) ?? [];
      return code(bare) + mark;
    })
    .join(" ");
}

/** A fenced code block. No line of it starts with a slash, which GitLab could take for a quick action. */
export function fenced(language: string, lines: string[], most: number): string {
  const all = lines.flatMap((line) => line.split(/\r\n?|\n/));
  const shown = all.slice(0, most).map((line) => clip(line.replace(/^\//, " /"), longestLine));
  if (all.length > most) shown.push(`… ${count(all.length - most, "more line")}`);
  const fence = backticksAround(shown.join("\n"), 3);
  return [fence + language, ...shown, fence].join("\n");
}

/** As many whole blocks as fit in `bytes`, and a count of the rest. */
export function fitInBytes<Item>(
  items: Item[],
  write: (item: Item) => string,
  { bytes, noun, between = "\n" }: { bytes: number; noun: string; between?: string },
): string {
  const shown: string[] = [];
  let left = bytes;
  for (const item of items) {
    const block = write(item);
    if ((left -= Buffer.byteLength(block) + between.length) < 0) break;
    shown.push(block);
  }
  const rest = items.length - shown.length;
  return [shown.join(between), rest > 0 && `_${count(rest, `more ${noun}`)} did not fit._`]
    .filter(Boolean)
    .join("\n\n");
}
