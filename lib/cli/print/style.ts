import { stripVTControlCharacters } from "node:util";
import picocolors from "picocolors";

export type Style = ReturnType<typeof picocolors.createColors> & {
  /** The terminal's columns. Infinite for a pipe or a file. */
  width: number;
  /** What would fill many screens is cut short, and says so. A pipe or a file gets all of it. */
  folds: boolean;
};

export function styleFor(
  stream: { isTTY?: boolean; columns?: number },
  env: Record<string, string | undefined> = process.env,
): Style {
  const forced = env.FORCE_COLOR ? !["0", "false"].includes(env.FORCE_COLOR) : undefined;
  const coloured = !env.NO_COLOR && (forced ?? (Boolean(stream.isTTY) && env.TERM !== "dumb"));
  const width = (stream.isTTY && stream.columns) || Infinity;
  return { ...picocolors.createColors(coloured), width, folds: Number.isFinite(width) };
}

const wide = /[\p{Script=Han}\p{Script=Hangul}\p{Emoji_Presentation}\u3000-\u30ff\uff01-\uff60]/gu;

export function columnsOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...stripVTControlCharacters(text).replace(/\p{M}/gu, "").replace(wide, "..")].length;
}

export function indent(lines: string[], by: string = "  "): string[] {
  return lines.map((line) => (line === "" ? line : by + line));
}

/** Breaks prose between words, leaving `margin` columns for indentation. Only a terminal has a width to break at. */
export function wrap(text: string, { width }: Style, margin: number): string[] {
  const room = Math.max(30, width - margin);
  return text.split("\n").flatMap((paragraph) => {
    if (columnsOf(paragraph) <= room) return [paragraph];
    const lines: string[] = [];
    for (const word of paragraph.split(" ")) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length > 0 && columnsOf(longer) <= room) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  });
}

/** Puts an empty line between the blocks that are not empty. */
export function blocks(...parts: string[][]): string[] {
  return parts.filter((part) => part.length > 0).flatMap((part, position) => (position === 0 ? part : ["", ...part]));
}

export function clip(text: string, most: number): string {
  const characters = [...text];
  return characters.length <= most ? text : `${characters.slice(0, most - 1).join("")}…`;
}
