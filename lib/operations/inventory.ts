import { labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { InventoryObject } from "@/lib/model/environment";
import { OffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import type { ObjectRef } from "@/lib/model/plan";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { findRemains } from "@/lib/stack/remains";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Context } from "./context";
import { stackOf } from "./target";

export function notAmongObjects(name: string, ref: ObjectRef): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-such-object",
    message: `${objectLabel(ref)} is not one of the objects of ${name}.`,
    fix: `See which it has with \`offshoot status ${name}\`.`,
  });
}

/** A reference without a namespace means a cluster-scoped object, or one in the environment's namespace. */
export function keysOf(record: EnvironmentRecord, ref: ObjectRef): string[] {
  return [keyOf(ref), keyOf({ ...ref, namespace: ref.namespace ?? record.namespace })];
}

export function inventoryEntryOf(record: EnvironmentRecord, ref: ObjectRef): InventoryEntry | undefined {
  const keys = keysOf(record, ref);
  return record.inventory.find((entry) => keys.includes(keyOf(entry)));
}

/** Reads an object of the inventory. Another that has taken its name is not the environment's. */
export async function readInventoried(
  context: Context,
  record: EnvironmentRecord,
  entry: InventoryEntry,
): Promise<KubeObject> {
  const object = await context.cluster.get(entry);
  if (!object) {
    throw new OffshootError({
      class: "not-found",
      code: "object-gone",
      message: `${objectLabel(entry)} is not in the cluster.`,
      fix: `Deploy ${record.name} again to make it.`,
    });
  }
  if (object.metadata.uid === entry.uid || object.metadata.labels?.[labelKeys.id] === record.id) return object;
  throw notAmongObjects(record.name, entry);
}

/** A teardown marks every entry as `kept`, since all of them have left the manifests. */
function inventoryObject(entry: InventoryEntry, isTeardown: boolean): InventoryObject {
  const { apiVersion, kind, namespace, name, patch, kept, adopted } = entry;
  const relation = patch ? "patched" : kept && !isTeardown ? "kept" : adopted ? "adopted" : "owned";
  return { apiVersion, kind, ...(namespace && { namespace }), name, relation };
}

/** The inventory as people see it. An entry outlasts its object's deletion, so those that are leaving are looked up. */
export async function inventoryObjects(context: Context, record: EnvironmentRecord): Promise<InventoryObject[]> {
  const isTeardown = record.intent === "deleting";
  const isLeaving = ({ kept }: InventoryEntry): boolean => isTeardown || kept === true;
  const stack = stackOf({ ...record, inventory: record.inventory.filter(isLeaving) }, context.store.namespace);
  // An account that may read only the records still gets the list.
  const remains = stack.inventory.size > 0 ? await findRemains(context.cluster, stack).catch(() => undefined) : [];
  const live = remains && new Map(remains.map((object) => [keyOf(refOf(object)), object]));
  return record.inventory.flatMap((entry) => {
    const shown = inventoryObject(entry, isTeardown);
    if (!live || !isLeaving(entry)) return shown;
    const object = live.get(keyOf(entry));
    if (!object) return [];
    return object.metadata.deletionTimestamp ? { ...shown, deleting: true } : shown;
  });
}
