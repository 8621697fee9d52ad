import { distance } from "fastest-levenshtein";

const folded = (word: string): string =>
  word
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[-_\s]/g, "");
const letters = (word: string): string => [...word].sort().join("");

/** The candidate that a word most likely is a misspelling of. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = folded(word.slice(0, 300));
  const most = wanted.length < 3 ? 0 : wanted.length < 6 ? 1 : wanted.length < 12 ? 2 : 3;
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of candidates) {
    const other = folded(candidate);
    const plain = distance(wanted, other);
    // Two swapped letters are one slip of the fingers.
    const edits = plain === 2 && letters(wanted) === letters(other) ? 1 : plain;
    if (edits <= most && (!best || edits < best.edits)) best = { candidate, edits };
  }
  return best?.candidate;
}

/** `Did you mean "x"? ` with its trailing space, to start a fix with. Empty when no other candidate is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = closest(word, candidates);
  return match === undefined || match === word ? "" : `Did you mean "${match}"? `;
}
