import { labelKeys } from "@/lib/kube/labels";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { OffshootError } from "@/lib/model/error";
import { objectLabel, type ObjectRef } from "@/lib/model/plan";
import type { InventoryEntry } from "@/lib/stack/inventory";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Context } from "./context";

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
