import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "@/lib/kube/object";
import { setAt, valueAt } from "@/lib/kube/path";
import type { GeneratedField, Manifest } from "@/lib/manifests/manifest";
import { holderOf, type Counterpart, counterpartsOf, storedFinder, type PreviousValues } from "./counterparts";
import { fieldAt, hashOfValue, plainAt, setPlain, isChecksumAnnotation } from "./fields";
import { replacer } from "./spans";
import type { Draw } from "./draws";

/** A generated field of new manifests, beside what the environment has there now. */
export interface Merging {
  manifest: Manifest;
  field: GeneratedField;
  /** The same field in the current revision, if it was generated there too. */
  earlier?: GeneratedField;
  stored: unknown;
  /** The live value, else the stored one, and its text. */
  present: unknown;
  presentText?: string;
  text?: string;
}

export function mergingsOf(counterparts: ReadonlyMap<Manifest, Counterpart>): Merging[] {
  return [...counterparts].flatMap(([manifest, counterpart]) =>
    (manifest.generated ?? []).map((field) => {
      const holder = holderOf(counterpart, field.path);
      return {
        manifest,
        field,
        earlier: counterpart.stored && fieldAt(counterpart.stored, field.path),
        stored: valueAt(counterpart.stored?.object, field.path),
        present: valueAt(holder, field.path),
        presentText: plainAt(holder, field.path),
        text: plainAt(manifest.object, field.path),
      };
    }),
  );
}

/** What stands in for a checksum's inputs when they are not known. */
export function hasSameSettings(
  manifests: Iterable<Manifest>,
  before: (of: Manifest) => KubeObject | undefined,
): boolean {
  return [...manifests]
    .filter(({ object }) => object.kind === "Secret" || object.kind === "ConfigMap")
    .every((manifest) => isDeepStrictEqual(manifest.object.data, before(manifest)?.data));
}

/** Gives a function that puts the present text of each of these fields in the place of the one that it was to get. */
export function displacer(kept: Iterable<Merging>, more: Iterable<[string, string]> = []): (text: string) => string {
  const displaced = [...kept].flatMap(({ text, presentText }): [string, string][] =>
    text && presentText && text !== presentText ? [[text, presentText]] : [],
  );
  // A present text may hold the displaced one, and is left whole.
  return replacer([...displaced, ...more, ...displaced.map(([, present]): [string, string] => [present, present])]);
}

/** Gives the `kept` fields their present value, in place, and passes the text of the others through `replace`. */
export function settle(
  all: readonly Merging[],
  kept: ReadonlySet<Merging>,
  replace: (text: string) => string,
  revision: number,
): void {
  for (const merging of all) {
    const { manifest, field, earlier, stored, present, text } = merging;
    const { object } = manifest;
    if (kept.has(merging)) setAt(object, field.path, structuredClone(present));
    else if (text !== undefined) setPlain(object, field.path, replace(text));
    const value = valueAt(object, field.path);
    // What is stored has been through later steps, such as a move to another namespace.
    const isRenderedAsBefore = hashOfValue(value) === earlier?.rendered && field.inputs === earlier.inputs;
    const isAsBefore = stored === undefined || isDeepStrictEqual(value, stored) || isRenderedAsBefore;
    field.changedIn = isAsBefore ? earlier?.changedIn : revision;
  }
}

/**
 * A chart that finds its password by `lookup` makes it up only once. Such a field stays marked as generated, in place,
 * while it has the same value, so that no restart stamp changes. The first checksum over it was of another random
 * password, and stays too until what it covers changes.
 */
export function keepGenerationRecords(past: PreviousValues, manifests: readonly Manifest[]): void {
  const storedOf = storedFinder(past, manifests);
  const isSame = hasSameSettings(manifests, (manifest) => storedOf(manifest)?.object);
  for (const manifest of manifests) {
    const stored = storedOf(manifest);
    for (const earlier of stored?.generated ?? []) {
      const { path, inputs, rendered } = earlier;
      const [value, present] = [valueAt(manifest.object, path), valueAt(stored?.object, path)];
      if (value === undefined || fieldAt(manifest, path)) continue;
      const now = hashOfValue(value);
      const wasRandom = inputs === undefined || inputs !== rendered;
      if (isDeepStrictEqual(value, present)) (manifest.generated ??= []).push(earlier);
      else if (isChecksumAnnotation(manifest.object, path) && (wasRandom ? isSame : now === rendered)) {
        setAt(manifest.object, path, present);
        (manifest.generated ??= []).push({ ...earlier, inputs: now, rendered: now });
      }
    }
  }
}

/**
 * For a stored revision that is deployed again. Its generated fields take their present values, in place, apart from
 * those whose inputs were different then. Gives its draws with the same changes.
 */
export async function keepGeneratedInStored(
  past: PreviousValues,
  manifests: readonly Manifest[],
  draws: readonly Draw[],
  revision: number,
): Promise<Draw[]> {
  const all = mergingsOf(await counterpartsOf(past, manifests));
  const kept = all.filter(
    ({ field, earlier, present }) =>
      present !== undefined &&
      (field.inputs && earlier?.inputs ? field.inputs === earlier.inputs : !earlier?.changedIn),
  );
  // One that is the same in the cluster may still hold a password that was edited in another.
  const differing = new Set(kept.filter(({ text, presentText }) => text === undefined || text !== presentText));
  const replace = displacer(differing);
  settle(all, differing, replace, revision);
  return draws.map((draw) => ({ ...draw, value: replace(draw.value) }));
}
