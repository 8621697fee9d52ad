import type { KubeObject } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { holderOf, type Counterpart } from "./counterparts";
import { isDerived, resultOf, type Draw } from "./draws";
import { isJobName, isPodAnnotation, plainAt } from "./fields";
import { spanFinder, type Span } from "./spans";

/** Where a draw's text shows in a manifest. */
interface Hole extends Span<Draw> {
  object: KubeObject;
  path: Path;
  text: string;
}

/** A part of a field's older text that a hole may stand for. */
interface Candidate {
  hole: Hole;
  value: string;
  /** Each part stands for one draw at most. */
  part: string;
  score: number;
  /** The draw of the current revision that gave it. */
  earlier?: Draw;
}

/** How many characters on each side of a hole are compared. */
const CONTEXT = 80;
/** Beyond this many on either side, the holes of a field are paired with its older draws in order. */
const MOST_COMPARED = 50;
const scores = { edited: 4000, stored: 2000, whole: 1000, sameId: 0.001 };

/** How much of the text around a hole also stands around this part of another text. An end of both counts as one. */
function likeness(hole: Hole, text: string, start: number, end: number): { before: number; after: number } {
  const run = (from: number, otherFrom: number, step: number): number => {
    for (let length = 0; length < CONTEXT; length++) {
      const character = hole.text[from + length * step];
      if (character !== text[otherFrom + length * step]) return length;
      if (character === undefined) return length + 1;
    }
    return CONTEXT;
  };
  return { before: run(hole.start - 1, start - 1, -1), after: run(hole.end, end, 1) };
}

/** What stands before a value names it, so what follows only decides between equals. */
function scoreOf(hole: Hole, text: string, start: number, end: number): number {
  const { before, after } = likeness(hole, text, start, end);
  const isWhole = start === 0 && end === text.length && hole.end - hole.start === hole.text.length;
  return (isWhole ? scores.whole : before) + after / (2 * CONTEXT);
}

/** What somebody has put in the place of this part, if that is all that they changed. */
function editOf(stored: string, { start, end }: Span<Draw>, live: string | undefined): string | undefined {
  const [before, after] = [stored.slice(0, start), stored.slice(end)];
  if (live === undefined || live === stored || live.length <= before.length + after.length) return undefined;
  return live.startsWith(before) && live.endsWith(after) ? live.slice(start, live.length - after.length) : undefined;
}

function fromStored(holes: Hole[], stored: string, spans: Span<Draw>[], live?: string): Omit<Candidate, "part">[][] {
  const inOrder = Math.max(holes.length, spans.length) > MOST_COMPARED;
  return spans.map((span, index) => {
    const edit = editOf(stored, span, live);
    const edited = edit === undefined ? undefined : span.spelling.read(edit);
    return (inOrder ? holes.slice(index, index + 1) : holes).map((hole) => ({
      hole,
      value: edited ?? span.item.value,
      earlier: span.item,
      score:
        (edited ? scores.edited : scores.stored) +
        scoreOf(hole, stored, span.start, span.end) +
        (hole.item.id === span.item.id ? scores.sameId : 0),
    }));
  });
}

/** For a text whose draws are not known: one that Helm deployed, format 1 stored, or the chart's values used to give. */
function partsLike(hole: Hole, text: string): [number, number][] {
  if (hole.start === 0 && hole.end === hole.text.length) return [[0, text.length]];
  const length = hole.end - hole.start;
  const lead = /[^\n]{0,12}$/.exec(hole.text.slice(Math.max(0, hole.start - 12), hole.start))?.[0] ?? "";
  const parts: [number, number][] = [];
  for (let at = lead ? text.indexOf(lead) : 0; at >= 0 && parts.length < MOST_COMPARED;) {
    const start = at + lead.length;
    const next = hole.text[hole.end];
    parts.push([start, start + length], [start, next === undefined ? text.length : text.indexOf(next, start)]);
    at = lead ? text.indexOf(lead, start) : -1;
  }
  for (const { index, 0: word } of text.matchAll(/[A-Za-z0-9]+/g))
    if (word.length === length && parts.length < 2 * MOST_COMPARED) parts.push([index, index + length]);
  return parts.filter(([start, end]) => {
    const { before, after } = likeness(hole, text, start, end);
    return start < end && end <= text.length && before > 0 && after > 0 && !hole.text.includes(text.slice(start, end));
  });
}

function candidatesIn(
  holes: Hole[],
  counterpart: Counterpart,
  findEarlier: (text: string) => Span<Draw>[],
): Candidate[] {
  const { object, path = [] } = holes[0] ?? {};
  const field = JSON.stringify([object?.kind, object?.metadata.name, path]);
  const stored = plainAt(counterpart.stored?.object, path) ?? "";
  const spans = findEarlier(stored);
  if (spans.length > 0) {
    return fromStored(holes, stored, spans, plainAt(counterpart.live, path)).flatMap((candidates, index) =>
      candidates.map((candidate) => ({ ...candidate, part: `${field} ${index}` })),
    );
  }
  const text = plainAt(holderOf(counterpart, path), path) ?? "";
  return holes.slice(0, MOST_COMPARED).flatMap((hole) =>
    partsLike(hole, text).flatMap(([start, end]) => {
      const value = hole.spelling.read(text.slice(start, end));
      return value ? [{ hole, value, part: `${field} ${start}`, score: scoreOf(hole, text, start, end) }] : [];
    }),
  );
}

/** The time, and what a chart draws only to restart its pods or to run a Job again, is new with each commit. */
function followsCommits(draw: Draw, holes: Hole[]): boolean {
  if (resultOf(draw) === "time" || holes.some(({ object, path }) => isJobName(object, path))) return true;
  return holes.length > 0 && holes.every(({ object, path }) => isPodAnnotation(object, path));
}

export interface Recovery {
  /** What each draw of a render is to give in the next, by id. */
  values: Map<string, string>;
  /** Somebody has edited a value in the cluster, so what is derived from it must follow. */
  edited: boolean;
  /** Every draw has the value that the environment has had so far. */
  complete: boolean;
}

/**
 * Finds the value that each of a render's fresh draws has had so far. A draw is known by where its text shows in the
 * manifests, since a chart's calls move as it changes. Only one that shows nowhere is known by its call.
 */
export function recoverDraws(
  fresh: readonly Draw[],
  counterparts: ReadonlyMap<Manifest, Counterpart>,
  earlier: readonly Draw[],
  isNewCommit: boolean,
): Recovery {
  const isText = (draw: Draw): boolean => resultOf(draw) === "text";
  const [findFresh, findEarlier] = [spanFinder(fresh.filter(isText)), spanFinder(earlier.filter(isText))];
  const holesOf = new Map(fresh.map((draw): [Draw, Hole[]] => [draw, []]));
  const candidates = [...counterparts].flatMap(([{ object, generated = [] }, counterpart]) =>
    generated.flatMap(({ path }) => {
      const text = plainAt(object, path) ?? "";
      const holes = findFresh(text).map((span) => ({ ...span, object, path, text }));
      for (const hole of holes) holesOf.get(hole.item)?.push(hole);
      return holes.length > 0 ? candidatesIn(holes, counterpart, findEarlier) : [];
    }),
  );

  const values = new Map<string, string>();
  const open = fresh.filter((draw) => !isDerived(draw));
  for (const draw of open)
    if (isNewCommit && followsCommits(draw, holesOf.get(draw) ?? [])) values.set(draw.id, draw.value);
  const takenParts = new Set<string>();
  const unused = new Set(earlier);
  let edited = false;
  for (const { hole, value, part, earlier: source } of candidates.sort((a, b) => b.score - a.score)) {
    if (values.has(hole.item.id) || takenParts.has(part)) continue;
    values.set(hole.item.id, value);
    takenParts.add(part);
    if (source) unused.delete(source);
    edited ||= source !== undefined && source.value !== value;
  }

  const byId = new Map(earlier.map((draw) => [draw.id, draw]));
  const sameCall = (draw: Draw): Draw | undefined => byId.get(draw.id);
  const movedCall = (draw: Draw): Draw | undefined =>
    holesOf.get(draw)?.length
      ? undefined
      : [...unused].find(({ generator, args }) => generator === draw.generator && args === draw.args);
  for (const match of [sameCall, movedCall]) {
    for (const draw of open.filter(({ id }) => !values.has(id))) {
      const source = match(draw);
      if (source && unused.delete(source)) values.set(draw.id, source.value);
    }
  }
  const complete = fresh.every(({ id }) => values.has(id));
  for (const { id, value } of open) if (!values.has(id)) values.set(id, value);
  return { values, edited, complete };
}
