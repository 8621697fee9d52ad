import { diffArrays, diffWordsWithSpace } from "diff";

export interface Side {
  number: number;
  text: string;
}

/** Lines that are the same on both sides, or that were removed and added in one place. */
export interface Block {
  same: boolean;
  before: Side[];
  after: Side[];
}

/** Finding the shortest diff takes time by the square of its length. */
const mostEdits = 600;

type Run = { same: boolean; before: number; after: number };

function shortestRuns(before: string[], after: string[]): Run[] | undefined {
  return diffArrays(before, after, { maxEditLength: mostEdits })?.map(({ added, removed, value }) => ({
    same: !added && !removed,
    before: added ? 0 : value.length,
    after: removed ? 0 : value.length,
  }));
}

/** Linear, and nearly as short: after each difference, it goes on from the nearest pair of equal lines. */
function nearestRuns(before: string[], after: string[]): Run[] {
  const runs: Run[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length;) {
    const seenBefore = new Map<string, number>();
    const seenAfter = new Map<string, number>();
    let skip: [number, number] | undefined;
    for (let step = 0; !skip && (i + step < before.length || j + step < after.length); step++) {
      const [old, fresh] = [before[i + step], after[j + step]];
      if (old !== undefined && !seenBefore.has(old)) seenBefore.set(old, step);
      if (fresh !== undefined && !seenAfter.has(fresh)) seenAfter.set(fresh, step);
      const inAfter = old === undefined ? undefined : seenAfter.get(old);
      const inBefore = fresh === undefined ? undefined : seenBefore.get(fresh);
      if (inAfter !== undefined) skip = [step, inAfter];
      else if (inBefore !== undefined) skip = [inBefore, step];
    }
    const [removed, added] = skip ?? [before.length - i, after.length - j];
    const run =
      removed + added === 0 ? { same: true, before: 1, after: 1 } : { same: false, before: removed, after: added };
    runs.push(run);
    i += run.before;
    j += run.after;
  }
  return runs;
}

export function compareLines(before: string[], after: string[]): Block[] {
  const blocks: Block[] = [];
  let [i, j] = [0, 0];
  for (const run of shortestRuns(before, after) ?? nearestRuns(before, after)) {
    let block = blocks.at(-1);
    if (block?.same !== run.same) blocks.push((block = { same: run.same, before: [], after: [] }));
    for (const text of before.slice(i, i + run.before)) block.before.push({ number: ++i, text });
    for (const text of after.slice(j, j + run.after)) block.after.push({ number: ++j, text });
  }
  return blocks;
}

export interface Piece {
  text: string;
  changed: boolean;
}

/** A line in pieces, marking what its counterpart lacks. Whole words are marked, since two hashes share digits by chance. */
export function markChanges(before: string, after: string, side: "before" | "after"): Piece[] {
  const words = diffWordsWithSpace(before, after, { maxEditLength: 100 });
  if (!words) return [{ text: side === "before" ? before : after, changed: false }];
  return words
    .filter((word) => !(side === "before" ? word.added : word.removed))
    .map((word) => ({ text: word.value, changed: word.added || word.removed }));
}
