import { isDeepStrictEqual } from "node:util";
import { setAt, valueAt } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { counterpartsOf, storedFinder, type PreviousValues } from "./counterparts";
import type { Draw } from "./draws";
import { fieldAt, hashOfValue, isChecksumAnnotation } from "./fields";
import { displacer, hasSameSettings, mergingsOf, settle } from "./merge";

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
