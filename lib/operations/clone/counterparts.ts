import { groupKind, type KubeObject } from "@/lib/kube/object";
import { byPlace } from "@/lib/manifests/generated/fields";

interface Written {
  file: string;
  object: KubeObject;
}

/**
 * Pairs the manifests of two renders of the same files for two environments. They go by their names, with the one
 * environment's put for the other's, and what is left by its place in its file: a chart may shorten or hash a name.
 */
export function pairManifests<Ours extends Written, Theirs extends Written>(
  ours: readonly Ours[],
  theirs: readonly Theirs[],
  names: { ours: string; theirs: string },
): Map<Ours, Theirs> {
  const pairs = new Map<Ours, Theirs>();
  const left = new Set(theirs);
  const pairBy = (keys: (all: Written[], rename: boolean) => Iterable<[string, Written]>): void => {
    const found = new Map<string, Written[]>();
    for (const [key, one] of keys([...left], true)) found.set(key, [...(found.get(key) ?? []), one]);
    const unpaired = ours.filter((one) => !pairs.has(one));
    for (const [key, one] of keys(unpaired, false)) {
      const other = found.get(key)?.shift() as Theirs | undefined;
      if (other && left.delete(other)) pairs.set(one as Ours, other);
    }
  };
  const keyed = (one: Written, name: string): [string, Written] => [`${groupKind(one.object)}/${name}`, one];
  pairBy((all) => all.map((one) => keyed(one, one.object.metadata.name)));
  pairBy((all, rename) =>
    all.map((one) => {
      const { name } = one.object.metadata;
      return keyed(one, rename ? name.replaceAll(names.theirs, names.ours) : name);
    }),
  );
  pairBy(byPlace);
  return pairs;
}
