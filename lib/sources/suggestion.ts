import { closest } from "@/lib/manifests/suggest";

/** `Did you mean "x"? ` with its trailing space, to start a fix with. Nothing when no candidate is near. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const nearest = closest(word, candidates);
  return nearest === undefined ? "" : `Did you mean "${nearest}"? `;
}
