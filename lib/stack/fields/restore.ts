import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "@/lib/kube/cluster";
import type { KubeObject } from "@/lib/kube/object";
import { removeAt, setAt, startsWith, valueAt, type Path } from "@/lib/kube/path";
import type { Overwritten } from "@/lib/stack/inventory";
import { retryOnConflict } from "@/lib/stack/concurrency";
import { isItemKey, ownedBy, pathOf } from "./field-set";
import { entriesOf } from "./managers";

export function pathsOwnedBy(live: KubeObject, isOwner: (manager: string) => boolean): Path[] {
  return ownedBy(entriesOf(live).filter(({ manager = "" }) => isOwner(manager))).map(pathOf);
}

/** The live object with each of these fields put back, if it still holds our value. */
export function restored(live: KubeObject, fields: readonly Overwritten[], manager: string): KubeObject {
  const object = structuredClone(live);
  const ours = pathsOwnedBy(live, (name) => name === manager);
  const theirs = pathsOwnedBy(live, (name) => name !== manager);
  for (const field of fields) {
    const { path, existed } = field;
    const holds =
      isDeepStrictEqual(valueAt(live, path), field.ours) || ours.some((own) => isDeepStrictEqual(own, path));
    if (!holds) continue;
    if (field.theirs !== undefined) {
      setAt(object, path, field.theirs);
      continue;
    }
    // What the patch made goes whole, with the defaults that it was given, unless somebody else has a field in it.
    const made = path.map((_, index) => path.slice(0, index + 1)).slice(existed);
    const unit = made.find((prefix) => !theirs.some((other) => startsWith(other, prefix))) ?? path;
    if (!isItemKey(unit)) removeAt(object, unit);
  }
  return object;
}

/** Writes the fields back in the name of the manager that had them. With `leave`, our manager's entry goes too. */
export async function restore(
  cluster: Cluster,
  previewed: KubeObject,
  fields: readonly Overwritten[],
  { manager, leave }: { manager: string; leave: boolean },
): Promise<void> {
  await retryOnConflict(cluster, previewed, (live) => {
    const object = restored(live, fields, manager);
    if (leave) object.metadata.managedFields = entriesOf(live).filter((entry) => entry.manager !== manager);
    return cluster.update(object, { manager: fields.find((field) => field.manager)?.manager ?? "offshoot-restore" });
  });
}
