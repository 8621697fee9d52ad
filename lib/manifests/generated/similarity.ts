/** A part of a text. */
export interface Part {
  text: string;
  start: number;
  end: number;
}

/** How many characters on each side of a part are compared. */
const CONTEXT = 80;
/** How much of what stands before a part is searched for. */
const LEAD = 12;
/** Bounds the work for a text with very many random parts. */
export const MAX_COMPARED = 50;
/** The score of two parts that are each the whole of their text. No other is as high. */
export const WHOLE = 1000;

export function valueOf({ text, start, end }: Part): string {
  return text.slice(start, end);
}

function isWhole({ text, start, end }: Part): boolean {
  return end - start === text.length;
}

/** How much of the text around two parts is the same. An end of both texts counts as one character. */
function sharedContext(one: Part, other: Part): { before: number; after: number } {
  const run = (from: number, otherFrom: number, step: number): number => {
    for (let length = 0; length < CONTEXT; length++) {
      const character = one.text[from + length * step];
      if (character !== other.text[otherFrom + length * step]) return length;
      if (character === undefined) return length + 1;
    }
    return CONTEXT;
  };
  return { before: run(one.start - 1, other.start - 1, -1), after: run(one.end, other.end, 1) };
}

/** How likely two parts are to be the same setting. What stands before a value names it, so what follows only breaks ties. */
export function similarity(one: Part, other: Part): number {
  if (isWhole(one) && isWhole(other)) return WHOLE;
  const { before, after } = sharedContext(one, other);
  return before + after / (2 * CONTEXT);
}

/** The parts of an older text that may be the same setting as `part`. One that `fixed` has too is not random. */
export function partsLike(part: Part, text: string, fixed: string): Part[] {
  if (isWhole(part)) return text ? [{ text, start: 0, end: text.length }] : [];
  const length = part.end - part.start;
  const lead = part.text.slice(Math.max(0, part.start - LEAD), part.start).replace(/^.*\n/s, "");
  const next = part.text[part.end];
  const found: Part[] = [];
  for (
    let at = text.indexOf(lead);
    at >= 0 && found.length < MAX_COMPARED;
    at = lead ? text.indexOf(lead, at + 1) : -1
  ) {
    const start = at + lead.length;
    for (const end of [start + length, next === undefined ? text.length : text.indexOf(next, start)])
      found.push({ text, start, end });
  }
  for (const { index, 0: word } of text.matchAll(/[A-Za-z0-9]+/g))
    if (word.length === length && found.length < 2 * MAX_COMPARED)
      found.push({ text, start: index, end: index + length });
  return found.filter((other) => {
    const { before, after } = sharedContext(part, other);
    return (
      other.start < other.end && other.end <= text.length && before > 0 && after > 0 && !fixed.includes(valueOf(other))
    );
  });
}
