import type { KubeObject } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { holderOf, type Counterpart } from "./counterparts";
import { isDerivedDraw, generatorOutput, type Draw } from "./draws";
import { isJobName, isPodAnnotation, plainAt } from "./fields";
import { similarity, MAX_COMPARED, partsLike, valueOf, WHOLE } from "./similarity";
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

const scores = { edited: 4 * WHOLE, stored: 2 * WHOLE, sameId: 0.001 };

/** What somebody has put in the place of this part, if that is all that they changed. */
function editOf(stored: string, { start, end }: Span<Draw>, live: string | undefined): string | undefined {
  const [before, after] = [stored.slice(0, start), stored.slice(end)];
  if (live === undefined || live === stored || live.length <= before.length + after.length) return undefined;
  return live.startsWith(before) && live.endsWith(after) ? live.slice(start, live.length - after.length) : undefined;
}

function fromStored(field: string, holes: Hole[], stored: string, spans: Span<Draw>[], live?: string): Candidate[] {
  // With very many, they are paired in their order.
  const inOrder = Math.max(holes.length, spans.length) > MAX_COMPARED;
  return spans.flatMap((span, index) => {
    const edit = editOf(stored, span, live);
    const edited = edit === undefined ? undefined : span.spelling.read(edit);
    return (inOrder ? holes.slice(index, index + 1) : holes).map((hole) => ({
      hole,
      value: edited ?? span.item.value,
      part: `${field} ${index}`,
      earlier: span.item,
      score:
        (edited ? scores.edited : scores.stored) +
        similarity(hole, { ...span, text: stored }) +
        (hole.item.id === span.item.id ? scores.sameId : 0),
    }));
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
  if (spans.length > 0) return fromStored(field, holes, stored, spans, plainAt(counterpart.live, path));
  // Helm deployed this text, or format 1 stored it, or the chart's values used to give it.
  const text = plainAt(holderOf(counterpart, path), path) ?? "";
  return holes.slice(0, MAX_COMPARED).flatMap((hole) =>
    partsLike(hole, text, hole.text).flatMap((part) => {
      const value = hole.spelling.read(valueOf(part));
      return value ? [{ hole, value, part: `${field} ${part.start}`, score: similarity(hole, part) }] : [];
    }),
  );
}

/** The time, and what a chart draws only to restart its pods or to run a Job again, is new with each commit. */
function followsCommits(draw: Draw, holes: Hole[]): boolean {
  if (generatorOutput(draw) === "time" || holes.some(({ object, path }) => isJobName(object, path))) return true;
  return holes.length > 0 && holes.every(({ object, path }) => isPodAnnotation(object, path));
}

export interface Recovery {
  /** The value that each generator call is to return in the next render, by the call's id. */
  values: Map<string, string>;
  /** Somebody has edited a value in the cluster, so what is derived from it must follow. */
  edited: boolean;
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
  const isText = (draw: Draw): boolean => generatorOutput(draw) === "text";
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
  const open = fresh.filter((draw) => !isDerivedDraw(draw));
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
  for (const { id, value } of open) if (!values.has(id)) values.set(id, value);
  return { values, edited };
}
