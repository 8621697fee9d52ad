import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "@/lib/kube/object";
import { setAt, valueAt } from "@/lib/kube/path";
import type { GeneratedField, Manifest } from "@/lib/manifests/manifest";
import { holderOf, type Counterpart } from "./counterparts";
import { fieldAt, hashOfValue, plainAt, setPlain } from "./fields";
import { replacer } from "./spans";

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
