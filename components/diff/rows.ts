import { stringify } from "yaml";
import type { Block, Side } from "./compare-text";

export const layouts = ["unified", "split"] as const;
export type Layout = (typeof layouts)[number];

export type DiffRow =
  | { type: "fold"; block: number; size: number }
  /** In the unified layout, `only` is the side that this row shows; the other is there to mark words against. */
  | { type: "line"; same: boolean; before: Side | undefined; after: Side | undefined; only?: "before" | "after" };

const context = 3;
/** A longer rewrite alternates removed and added lines, or its first added line would come pages after the line that it replaces. */
const longestTurn = 20;

export function inGroups<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

function linesOf(value: unknown, quoted: boolean): string[] {
  if (value === null || value === undefined) return [];
  if (typeof value === "string") return quoted || value === "" ? [JSON.stringify(value)] : value.split("\n");
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd().split("\n");
}

/** Two values as lines. Text is shown bare, unless that would hide the difference, as between 80 and "80". */
export function valueLines(before: unknown, after: unknown): [string[], string[]] {
  const quoted = typeof before !== typeof after && String(before) === String(after);
  const sides: [string[], string[]] = [linesOf(before, quoted), linesOf(after, quoted)];
  // A final line break is worth a line only where one side lacks it.
  if (sides.every((lines) => lines.length === 0 || lines.at(-1) === "")) for (const lines of sides) lines.pop();
  return sides;
}

export function layOut(blocks: Block[], layout: Layout, unfolded: ReadonlySet<number>): DiffRow[] {
  return blocks.flatMap(({ same, before, after }, index): DiffRow[] => {
    const pairs = Array.from({ length: Math.max(before.length, after.length) }, (_, line) => ({
      type: "line" as const,
      same,
      before: before[line],
      after: after[line],
    }));
    if (same) {
      const head = index === 0 ? 0 : context;
      const tail = index === blocks.length - 1 ? 0 : context;
      const size = pairs.length - head - tail;
      if (size < 4 || unfolded.has(index)) return pairs;
      return [...pairs.slice(0, head), { type: "fold", block: index, size }, ...pairs.slice(head + size)];
    }
    if (layout === "split") return pairs;
    return inGroups(pairs, longestTurn).flatMap((turn) =>
      (["before", "after"] as const).flatMap((only) =>
        turn.filter((pair) => pair[only]).map((pair) => ({ ...pair, only })),
      ),
    );
  });
}
