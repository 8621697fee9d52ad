import { stringify } from "yaml";
import type { Context } from "@/lib/environments/context";
import { watchEnvironment } from "@/lib/environments/indexed";
import { requireRecord } from "@/lib/environments/records";
import { marks } from "@/lib/kube/marks";
import { groupKind, keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { POD, REPLICA_SET } from "@/lib/live/kind-feeds";
import { OffshootError } from "@/lib/model/error";
import { objectLabel, type ObjectRef } from "@/lib/model/plan";
import type { LiveObject } from "@/lib/model/service";
import type { InventoryEntry } from "@/lib/stack/inventory";
import type { EnvironmentRecord } from "@/lib/store/record";

const SETTLE_MS = 3000;

export function notAmongObjects(name: string, ref: ObjectRef): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-such-object",
    message: `${objectLabel(ref)} is not one of the objects of ${name}.`,
    fix: `See which it has with \`offshoot status ${name}\`.`,
  });
}

/** A reference without a namespace means a cluster-scoped object, or one in the environment's namespace. */
function keysOf(record: EnvironmentRecord, ref: ObjectRef): string[] {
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
  if (object.metadata.uid === entry.uid || object.metadata.labels?.[marks.id] === record.id) return object;
  throw notAmongObjects(record.name, entry);
}

async function readMade(context: Context, record: EnvironmentRecord, ref: ObjectRef): Promise<KubeObject | undefined> {
  if (![POD, REPLICA_SET].some((type) => groupKind(type) === groupKind(ref))) return undefined;
  const { index, close } = await watchEnvironment(context, record.name);
  try {
    const keys = keysOf(record, ref);
    const find = (): KubeObject | undefined =>
      index.view(record.name)?.objects.find((object) => keys.includes(keyOf(refOf(object))));
    await index.until(() => find() !== undefined || index.isSettled(record.name), context.signal, SETTLE_MS);
    const known = find();
    const object = known && (await context.cluster.get(refOf(known)));
    return object?.metadata.labels?.[marks.environment] === record.name ? object : undefined;
  } finally {
    close();
  }
}

/** One of an environment's objects or pods as the cluster has it, with secrets hidden. */
export async function liveObject(context: Context, name: string, ref: ObjectRef): Promise<LiveObject> {
  const record = await requireRecord(context, name);
  const entry = inventoryEntryOf(record, ref);
  const object = await (entry ? readInventoried(context, record, entry) : readMade(context, record, ref));
  if (!object) throw notAmongObjects(name, ref);
  const { apiVersion, kind, metadata, ...body } = object;
  const redactor = await context.store.redactor(record);
  const shown = redactor.object({ apiVersion, kind, metadata: { ...metadata, managedFields: undefined }, ...body });
  // As YAML 1.1, so that text such as "yes" is quoted and kubectl reads it back as text.
  return { yaml: stringify(shown, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false }) };
}
