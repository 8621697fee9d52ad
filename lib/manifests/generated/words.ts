import { hashOfValue } from "./fields";
import { similarity, MAX_COMPARED, partsLike, valueOf, type Part } from "./similarity";
import type { Merging } from "./merge";

/** A part of a field that is made from a draw in some way, such as a hash or a piece of one. */
export interface Word extends Part {
  /** The same part in the renders with stand-ins and with new draws. */
  standIn: string;
  fresh: string;
}

/** A date or a time is one word. */
const word = /\d[\d:.TZ+-]*\d(?![A-Za-z0-9])|[A-Za-z0-9]+/g;
const isWordCharacter = (character: string | undefined): boolean => /[A-Za-z0-9]/.test(character ?? "");

/** The parts in which two texts differ: word by word if they have the same shape, else all from the first to the last. */
function differences(text: string, other: string): [Part, string][] {
  if (text.replace(word, "a") === other.replace(word, "a")) {
    const others = other.match(word) ?? [];
    return [...text.matchAll(word)].flatMap(({ index, 0: found }, position): [Part, string][] =>
      found === others[position] ? [] : [[{ text, start: index, end: index + found.length }, others[position] ?? ""]],
    );
  }
  const shortest = Math.min(text.length, other.length);
  let [start, tail] = [0, 0];
  while (start < shortest && text[start] === other[start]) start++;
  while (start + tail < shortest && text.at(-tail - 1) === other.at(-tail - 1)) tail++;
  while (start > 0 && isWordCharacter(text[start - 1])) start--;
  while (tail > 0 && isWordCharacter(text.at(-tail))) tail--;
  return [[{ text, start, end: text.length - tail }, other.slice(start, other.length - tail)]];
}

export function randomWords(text: string, standInText: string, freshText: string): Word[] {
  const fresh = differences(freshText, standInText);
  return differences(text, standInText)
    .slice(0, MAX_COMPARED)
    .map(([part, standIn], position) => ({ ...part, standIn, fresh: valueOf(fresh[position]?.[0] ?? part) }));
}

/** Hashes by which `keptWords` recognises these words in the next revision. */
export function fingerprintsOf(words: readonly Word[]): string[] {
  return words.flatMap((one) => [hashOfValue(valueOf(one)), hashOfValue(one.standIn)]);
}

/** The present text of each word whose inputs have not changed. `edited` says that a draw has, by hand. */
export function keptWords(
  { earlier, presentText = "" }: Merging,
  words: readonly Word[],
  standInText: string,
  edited: boolean,
): Map<Word, string> {
  const wasThere = (text: string): boolean => earlier?.words?.includes(hashOfValue(text)) === true;
  // With nothing known of the last render, a word is kept unless it is made from a draw that was recovered.
  const stays = (one: Word): boolean =>
    earlier?.words ? wasThere(valueOf(one)) || (wasThere(one.standIn) && !edited) : valueOf(one) === one.fresh;
  const candidates = words
    .filter(stays)
    .flatMap((one) =>
      partsLike(one, presentText, standInText).map((part) => ({ one, part, score: similarity(one, part) })),
    );
  const kept = new Map<Word, string>();
  const taken = new Set<number>();
  for (const { one, part } of candidates.sort((a, b) => b.score - a.score)) {
    if (kept.has(one) || taken.has(part.start)) continue;
    kept.set(one, valueOf(part));
    taken.add(part.start);
  }
  return kept;
}
