import type { Manifest } from "@/lib/manifests/manifest";
import { counterpartsOf, type Past } from "./counterparts";
import { resultOf, type DrawLog } from "./draws";
import { byPlace, GENERATED, isChecksumAnnotation, isJobName, isPodAnnotation, plainAt } from "./fields";
import { hasSameInputs, holdsExpiringCertificate, holdsPem } from "./inspect";
import { displacer, mergingsOf, settle, type Merging } from "./merge";
import type { Recovery } from "./recover";
import { replaceSpans, spanFinder } from "./spans";

/** One render of the manifests, and the draws behind it. */
export interface Drawn {
  manifests: Manifest[];
  log: DrawLog;
}

export interface Occasion extends Pick<Recovery, "edited" | "complete"> {
  isNewCommit: boolean;
  /** The number of the revision that is being made. */
  revision: number;
  now: number;
}

/** Whether a field that is more than its draws' texts, such as a hash or a certificate, keeps its present value. */
async function stays(
  { field, earlier, text, presentText }: Merging,
  log: DrawLog,
  occasion: Occasion,
): Promise<boolean> {
  if (holdsExpiringCertificate(presentText ?? "", occasion.now)) return false;
  if (earlier?.inputs)
    return earlier.rendered === field.rendered || (earlier.inputs === field.inputs && !occasion.edited);
  const passwordOf = (hash: string): string | undefined =>
    [...log.calls.values()]
      .find(({ value }) => value?.endsWith(hash))
      ?.given.at(-1)
      ?.toString();
  return (await hasSameInputs(presentText ?? "", text ?? "", passwordOf)) ?? !occasion.complete;
}

/** The same manifests with new draws, with stand-ins for them, and with those that the environment has had so far. */
export type Renders = Record<"fresh" | "standIn" | "replayed", Drawn>;

/**
 * Settles the generated fields of the replayed render, in place. A field that only spells out its draws is right as it
 * is. Any other keeps its present value until its inputs change.
 */
export async function keepGenerated(
  past: Past,
  { fresh, standIn, replayed }: Renders,
  occasion: Occasion,
): Promise<void> {
  const findFresh = spanFinder(fresh.log.draws.filter((draw) => resultOf(draw) === "text"));
  const [freshObjects, standInObjects] = [byPlace(fresh.manifests), byPlace(standIn.manifests)];
  const places = new Map([...byPlace(replayed.manifests)].map(([place, manifest]) => [manifest, place]));
  const all = mergingsOf(await counterpartsOf(past, replayed.manifests));
  const kept = new Set<Merging>();
  const renewed = new Map<string, string>();
  const added = new Map<Merging, string>();
  const withPem: Merging[] = [];
  for (const merging of all) {
    const { manifest, field, text = "", present, presentText } = merging;
    const [freshText = "", standInText] = [freshObjects, standInObjects].map((objects) =>
      plainAt(objects.get(places.get(manifest) ?? "")?.object, field.path),
    );
    const spans = findFresh(freshText);
    const withStandIns = replaceSpans(freshText, spans, ({ item, spelling }) =>
      spelling.write(standIn.log.calls.get(item.id)?.value ?? ""),
    );
    if (withStandIns === standInText && (present === undefined || presentText !== undefined)) {
      const masked = replaceSpans(freshText, spans, () => GENERATED);
      if (masked !== GENERATED) field.masked = masked;
      continue;
    }
    if (holdsPem(text)) withPem.push(merging);
    const { object } = manifest;
    const restarts = isPodAnnotation(object, field.path) && !isChecksumAnnotation(object, field.path);
    if (occasion.isNewCommit && (restarts || isJobName(object, field.path))) renewed.set(text, freshText);
    else if (present === undefined) added.set(merging, freshText);
    else if (await stays(merging, replayed.log, occasion)) kept.add(merging);
  }
  // An older certificate may not be of the same authority as the render's, so none stays beside a new one.
  if (withPem.some((merging) => !kept.has(merging))) for (const merging of withPem) kept.delete(merging);
  // When a chart's calls have moved, a new field may have been given the draw that another one keeps.
  const moved = new Set([...kept].flatMap(({ text, presentText }) => (text === presentText ? [] : presentText)));
  for (const [merging, freshText] of added) if (moved.has(merging.text)) merging.text = freshText;
  settle(all, kept, displacer(kept, renewed), occasion.revision);
}
