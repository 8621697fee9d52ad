import pLimit from "p-limit";
import { groupKind, type KubeObject } from "@/lib/kube/object";
import { valueAt, type Path } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { byPlace, fieldAt, NAME_PATH } from "./fields";

export type EarlierManifest = Pick<Manifest, "file" | "object" | "generated">;

/** The places where an environment's earlier generated values can be found. */
export interface PreviousValues {
  /** The manifests of the current revision. */
  manifests: readonly EarlierManifest[];
  /** That revision was applied whole, so a live value that differs from it is somebody's edit. */
  applied: boolean;
  /** The live object that a manifest stands for, if it may be read. */
  live(object: KubeObject): Promise<KubeObject | undefined>;
}

/** The same object in the current revision and in the cluster. */
export interface Counterpart {
  stored?: EarlierManifest;
  live?: KubeObject;
}

const READS_AT_ONCE = 16;

/** Manifests have yet to be put into their namespace, so that only tells two of one name apart. */
export function storedFinder(
  past: PreviousValues,
  manifests: readonly Manifest[],
): (of: Manifest) => EarlierManifest | undefined {
  const named = ({ object }: EarlierManifest): string => `${groupKind(object)}/${object.metadata.name}`;
  const placed = (manifest: EarlierManifest): string => `${named(manifest)} ${manifest.object.metadata.namespace}`;
  const isNameless = (manifest: EarlierManifest): boolean => fieldAt(manifest, NAME_PATH) !== undefined;
  const byName = new Map(past.manifests.flatMap((one) => [named(one), placed(one)].map((key) => [key, one] as const)));
  const nameless = byPlace(past.manifests.filter(isNameless));
  const namesakes = new Map(
    [...byPlace(manifests.filter(isNameless))].map(([place, one]) => [one, nameless.get(place)]),
  );
  return (of) => namesakes.get(of) ?? byName.get(placed(of)) ?? byName.get(named(of));
}

/** Finds the earlier version of each manifest that has generated values. */
export async function counterpartsOf(
  past: PreviousValues,
  manifests: readonly Manifest[],
): Promise<Map<Manifest, Counterpart>> {
  const storedOf = storedFinder(past, manifests);
  const generating = manifests.filter(({ generated }) => generated);
  const pairs = await pLimit(READS_AT_ONCE).map(generating, async (manifest): Promise<[Manifest, Counterpart]> => {
    const stored = storedOf(manifest);
    const live = stored && !past.applied ? undefined : await past.live((stored ?? manifest).object);
    return [manifest, { stored, live }];
  });
  return new Map(pairs);
}

/** The object that has a field's present value. A live map or list also holds what the cluster added to it. */
export function holderOf({ stored, live }: Counterpart, path: Path): KubeObject | undefined {
  const candidates = typeof valueAt(live, path) === "object" ? [stored?.object, live] : [live, stored?.object];
  return candidates.find((object) => valueAt(object, path) !== undefined);
}
