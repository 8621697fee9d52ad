import type { Context } from "@/lib/operations/context";
import { watchEnvironment } from "@/lib/operations/indexed";
import { inventoryEntryOf, keysOf, notAmongObjects, readInventoried } from "@/lib/operations/inventory";
import { declaredPorts } from "@/lib/operations/inside/ports";
import { requireRecord } from "@/lib/operations/records";
import { labelKeys } from "@/lib/kube/labels";
import { groupKind, keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { POD, REPLICA_SET } from "@/lib/live/kind-informers";
import type { ObjectRef } from "@/lib/model/plan";
import type { LiveObject } from "@/lib/model/overview";
import { yamlOfEach } from "@/lib/stack/plan/yaml";
import type { Redactor } from "@/lib/stack/redactor";
import type { EnvironmentRecord } from "@/lib/store/record";

const SETTLE_MS = 3000;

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
    return object?.metadata.labels?.[labelKeys.environment] === record.name ? object : undefined;
  } finally {
    close();
  }
}

export async function toLiveObject(
  { apiVersion, kind, metadata, ...body }: KubeObject,
  redactor: Redactor,
): Promise<LiveObject> {
  const shown = redactor.object({ apiVersion, kind, metadata: { ...metadata, managedFields: undefined }, ...body });
  const [yaml = ""] = await yamlOfEach([shown], (object) => object);
  return { yaml };
}

/** One of an environment's objects or pods as the cluster has it, with secrets hidden. */
export async function liveObject(context: Context, name: string, ref: ObjectRef): Promise<LiveObject> {
  const record = await requireRecord(context, name);
  const entry = inventoryEntryOf(record, ref);
  const object = await (entry ? readInventoried(context, record, entry) : readMade(context, record, ref));
  if (!object) throw notAmongObjects(name, ref);
  return {
    ...(await toLiveObject(object, await context.store.revisions.redactor(record))),
    ports: declaredPorts(object),
  };
}
