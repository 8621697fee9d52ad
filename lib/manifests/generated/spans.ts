/** A way in which a template commonly writes a random text. `read` gives the text back, if it can. */
export interface Spelling {
  write(value: string): string;
  read(written: string): string | undefined;
}

const asIs = (text: string): string => text;
const toBase64 = (text: string): string => Buffer.from(text).toString("base64");

const spellings: Spelling[] = [
  { write: asIs, read: asIs },
  {
    write: toBase64,
    read(written) {
      const text = Buffer.from(written, "base64").toString();
      return toBase64(text) === written ? text : undefined;
    },
  },
  { write: (text) => text.toLowerCase(), read: asIs },
  { write: (text) => text.toUpperCase(), read: asIs },
];

/** Where a text holds one of the values that were searched for. */
export interface Span<T> {
  item: T;
  spelling: Spelling;
  start: number;
  end: number;
}

/** A shorter value could be found in a text by chance, so it counts only as the whole of one. */
const SHORTEST = 4;

/** Gives a search for all these values at once, in any spelling, that reads a text only once. */
export function spanFinder<T extends { value: string }>(items: readonly T[]): (text: string) => Span<T>[] {
  const byStart = new Map<string, { item: T; spelling: Spelling; written: string }[]>();
  for (const spelling of spellings) {
    for (const item of items.filter(({ value }) => value !== "")) {
      const written = spelling.write(item.value);
      const alike = byStart.get(written.slice(0, SHORTEST)) ?? [];
      alike.push({ item, spelling, written });
      byStart.set(written.slice(0, SHORTEST), alike);
    }
  }
  for (const alike of byStart.values()) alike.sort((a, b) => b.written.length - a.written.length);
  return (text) => {
    const spans: Span<T>[] = [];
    for (let at = 0; byStart.size > 0 && (at === 0 || at + SHORTEST <= text.length); at++) {
      const found = byStart.get(text.slice(at, at + SHORTEST))?.find(({ written }) => text.startsWith(written, at));
      if (!found) continue;
      spans.push({ item: found.item, spelling: found.spelling, start: at, end: at + found.written.length });
      at += found.written.length - 1;
    }
    return spans;
  };
}

export function replaceSpans<T extends { start: number; end: number }>(
  text: string,
  spans: readonly T[],
  by: (span: T) => string,
): string {
  const parts = spans.map((span, index) => text.slice(spans[index - 1]?.end ?? 0, span.start) + by(span));
  return parts.join("") + text.slice(spans.at(-1)?.end ?? 0);
}

/** Gives a function that puts each pair's second text in the place of its first, in the same spelling. */
export function replacer(pairs: Iterable<readonly [string, string]>): (text: string) => string {
  const find = spanFinder([...pairs].map(([value, by]) => ({ value, by })));
  return (text) => replaceSpans(text, find(text), ({ item, spelling }) => spelling.write(item.by));
}
