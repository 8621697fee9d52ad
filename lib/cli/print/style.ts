import { stripVTControlCharacters } from "node:util";
import picocolors from "picocolors";
import type StringWidth from "string-width";
import type WrapAnsi from "wrap-ansi";
import { count } from "@/lib/model/text";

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

// Both libraries make an Intl.Segmenter as they load, which would slow the start of every command.
/* eslint-disable @typescript-eslint/no-require-imports */
const stringWidth: typeof StringWidth = (...args) => require("string-width").default(...args);
const wrapAnsi: typeof WrapAnsi = (...args) => require("wrap-ansi").default(...args);
/* eslint-enable @typescript-eslint/no-require-imports */

/** Most cells of a long table are plain ASCII, and their length is much quicker to take. */
export function columnsOf(text: string): number {
  const plain = stripVTControlCharacters(text);
  return /^[ -~]*$/.test(plain) ? plain.length : stringWidth(plain);
}

export function indent(lines: string[], by: string = "  "): string[] {
  return lines.map((line) => (line === "" ? line : by + line));
}

/** Breaks prose between words, leaving `margin` columns for indentation. Only a terminal has a width to break at. */
export function wrap(text: string, { width }: Style, margin: number): string[] {
  const room = Math.max(30, width - margin);
  return text.split("\n").flatMap((paragraph) => {
    if (room === Infinity || columnsOf(paragraph) <= room) return [paragraph];
    // wrap-ansi drops indentation, which a stack trace or a list in a log needs.
    const lead = " ".repeat(paragraph.length - paragraph.trimStart().length);
    return indent(wrapAnsi(paragraph, Math.max(1, room - lead.length)).split("\n"), lead);
  });
}

/** Puts an empty line between the blocks that are not empty. */
export function blocks(...parts: string[][]): string[] {
  return parts.filter((part) => part.length > 0).flatMap((part, position) => (position === 0 ? part : ["", ...part]));
}

/** Lines under a heading, or nothing if there are none. */
export function printSection(title: string, lines: string[], style: Style): string[] {
  return lines.length > 0 ? [style.bold(title), ...indent(lines)] : [];
}

export function clip(text: string, most: number): string {
  const characters = [...text];
  return characters.length <= most ? text : `${characters.slice(0, most - 1).join("")}…`;
}

const units = [
  ["day", 864e5],
  ["hour", 36e5],
  ["minute", 6e4],
] as const;

/** "3 hours ago", "in 2 days". */
export function relativeTime(time: string, now: number = Date.now()): string {
  const difference = Date.parse(time) - now;
  const unit = units.find(([, size]) => Math.abs(difference) >= size);
  if (!unit) return difference > 5000 ? "in under a minute" : "just now";
  const amount = count(Math.round(Math.abs(difference) / unit[1]), unit[0]);
  return difference > 0 ? `in ${amount}` : `${amount} ago`;
}

export function elapsed(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
