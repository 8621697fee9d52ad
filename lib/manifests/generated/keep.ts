import type { Manifest } from "@/lib/manifests/manifest";
import { counterpartsOf, type PreviousValues } from "./counterparts";
import { generatorOutput, type DrawLog } from "./draws";
import { byPlace, GENERATED, isChecksumAnnotation, isJobName, isPodAnnotation, plainAt } from "./fields";
import { hasSameInputs, holdsExpiringCertificate, holdsKeyOrHash, pemsIn } from "./inspect";
import { valueOf } from "./similarity";
import { displacer, hasSameSettings, mergingsOf, settle, type Merging } from "./merge";
import type { Recovery } from "./recover";
import { replaceSpans, spanFinder } from "./spans";
import { fingerprintsOf, keptWords, randomWords, type Word } from "./words";

/** One render of the manifests, and the draws behind it. */
export interface Drawn {
  manifests: Manifest[];
  log: DrawLog;
}

/** The same manifests with new draws, with stand-ins for them, and with those that the environment has had so far. */
export type Renders = Record<"fresh" | "standIn" | "replayed", Drawn>;

export interface DeployFacts extends Pick<Recovery, "edited"> {
  isNewCommit: boolean;
  /** The number of the revision that is being made. */
  revision: number;
  now: number;
}

/** A field that does more than spell out its draws, with its text in the other two renders. */
interface Derived {
  merging: Merging;
  freshText: string;
  standInText: string;
}

/** Notes the masked text of the fields that only spell out their draws, and gives the others. */
function derivedAmong(all: readonly Merging[], { fresh, standIn, replayed }: Renders): Derived[] {
  const findFresh = spanFinder(fresh.log.draws.filter((draw) => generatorOutput(draw) === "text"));
  const others = [byPlace(fresh.manifests), byPlace(standIn.manifests)];
  const places = new Map([...byPlace(replayed.manifests)].map(([place, manifest]) => [manifest, place]));
  return all.flatMap((merging) => {
    const { manifest, field, present, presentText } = merging;
    const [freshText = "", standInText] = others.map((render) =>
      plainAt(render.get(places.get(manifest) ?? "")?.object, field.path),
    );
    const spans = findFresh(freshText);
    const withStandIns = replaceSpans(freshText, spans, ({ item, spelling }) =>
      spelling.write(standIn.log.calls.get(item.id)?.value ?? ""),
    );
    const isBinary = present !== undefined && presentText === undefined;
    if (withStandIns !== standInText || isBinary) return [{ merging, freshText, standInText: standInText ?? "" }];
    const masked = replaceSpans(freshText, spans, () => GENERATED);
    if (masked !== GENERATED) field.masked = masked;
    return [];
  });
}

/** Whether a field keeps the whole of its present value. */
async function stays(merging: Merging, log: DrawLog, facts: DeployFacts): Promise<boolean> {
  const { field, earlier, text, present, presentText } = merging;
  if (present === undefined || holdsExpiringCertificate(presentText ?? "", facts.now)) return false;
  if (earlier?.inputs) return earlier.rendered === field.rendered || (earlier.inputs === field.inputs && !facts.edited);
  if (text === undefined || presentText === undefined) return true;
  const passwordOf = (hash: string): string | undefined =>
    [...log.calls.values()]
      .find(({ value }) => value?.endsWith(hash))
      ?.given.at(-1)
      ?.toString();
  return holdsKeyOrHash(text) && hasSameInputs(presentText, text, passwordOf);
}

/** An older certificate may be of another authority than the render's, so it cannot stay when a relative is new. */
function renewRelatives(derived: readonly Merging[], kept: Set<Merging>, log: DrawLog): void {
  const calls = [...log.calls.values()].map(({ given, value }) => pemsIn(JSON.stringify(given) + value));
  const fields = new Map(derived.map((merging) => [merging, pemsIn(merging.text ?? "")]));
  const renewed = new Set([...fields].flatMap(([merging, pems]) => (kept.has(merging) ? [] : pems)));
  const isRelated = (pems: string[]): boolean => pems.some((pem) => renewed.has(pem));
  for (let size = 0; size < renewed.size;) {
    size = renewed.size;
    for (const pem of [...calls, ...fields.values()].filter(isRelated).flat()) renewed.add(pem);
  }
  for (const [merging, pems] of fields) if (isRelated(pems)) kept.delete(merging);
}

/** Gives each random word whose inputs are the same its present text, wherever it appears. */
function keepWords(derived: readonly Derived[], log: DrawLog, edited: boolean): void {
  const spelt = new Set(log.draws.map(({ value }) => value));
  const fields = derived
    .filter(({ merging: { text } }) => text !== undefined && !holdsKeyOrHash(text))
    .map(({ merging, standInText, freshText }) => {
      const words = randomWords(merging.text ?? "", standInText, freshText).filter((word) => !spelt.has(valueOf(word)));
      merging.field.words = fingerprintsOf(words);
      return { merging, words, kept: keptWords(merging, words, standInText, edited) };
    });
  const pairs = fields.flatMap(({ kept }) => [...kept]);
  const byValue = (some: [Word, string][]): Map<string, string> =>
    new Map(some.map(([word, text]) => [valueOf(word), text]));
  // A field that is nothing but the word is where somebody would have edited it.
  const [alone, anywhere] = [byValue(pairs.filter(([word]) => valueOf(word) === word.text)), byValue(pairs)];
  // When a chart's calls have moved, a new word may have been given the draw that another one keeps.
  const moved = new Set(pairs.flatMap(([word, text]) => (valueOf(word) === text ? [] : text)));
  for (const { merging, words, kept } of fields) {
    merging.text = replaceSpans(merging.text ?? "", words, (word) => {
      const value = valueOf(word);
      return alone.get(value) ?? kept.get(word) ?? anywhere.get(value) ?? (moved.has(value) ? word.fresh : value);
    });
  }
}

/**
 * Settles the generated fields of the replayed render, in place. A field that only spells out its draws is right as it
 * is. Any other keeps its present value until its inputs change, since a draw that shows nowhere may not be recovered.
 */
export async function keepGenerated(past: PreviousValues, renders: Renders, facts: DeployFacts): Promise<void> {
  const { manifests, log } = renders.replayed;
  const counterparts = await counterpartsOf(past, manifests);
  const all = mergingsOf(counterparts);
  const derived: Derived[] = [];
  const checksums: Merging[] = [];
  const renewed = new Map<string, string>();
  for (const one of derivedAmong(all, renders)) {
    const { manifest, field, earlier, present, text = "" } = one.merging;
    const [isChecksum, isAnnotation, isName] = [isChecksumAnnotation, isPodAnnotation, isJobName].map((is) =>
      is(manifest.object, field.path),
    );
    if (isChecksum && present !== undefined && !earlier?.inputs) checksums.push(one.merging);
    else if (facts.isNewCommit && !isChecksum && (isAnnotation || isName)) renewed.set(text, one.freshText);
    else derived.push(one);
  }
  const kept = new Set<Merging>();
  for (const { merging } of derived) if (await stays(merging, log, facts)) kept.add(merging);
  renewRelatives(
    derived.map(({ merging }) => merging),
    kept,
    log,
  );
  keepWords(derived, log, facts.edited);
  const replace = displacer(kept, renewed);
  settle(
    all.filter((merging) => !checksums.includes(merging)),
    kept,
    replace,
    facts.revision,
  );

  // Nothing is known of these checksums' inputs, so they go by the Secrets and ConfigMaps that have generated values.
  const isSame = hasSameSettings(counterparts.keys(), (manifest) => {
    const { stored, live } = counterparts.get(manifest) ?? {};
    return live ?? stored?.object;
  });
  settle(checksums, new Set(isSame ? checksums : []), replace, facts.revision);
}
