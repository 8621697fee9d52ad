import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { Context } from "@/lib/operations/context";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { CONFIG_MAP } from "@/lib/live/record-informer";
import { BulkItem, BulkRequest, BulkSummary, type BulkAction } from "@/lib/model/bulk";
import { OffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { FORMAT } from "@/lib/store/record";

const KEPT = 20;
const KEY = "action.json.gz";
const STOPPED = "offshoot.dev/stopped";
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const RUNNING = "offshoot.dev/running";
const ALL = `${labelKeys.holds}=bulk`;
/** Those that a server began. One that a command line began ends with it. */
export const RESUMABLE = `${ALL},${RUNNING}=server`;

const StoredBulk = BulkSummary.omit({ counts: true }).extend({
  ...BulkRequest.pick({ by: true, reason: true, timeout: true }).shape,
  /** A server began it. */
  served: z.boolean(),
  items: z.array(BulkItem.extend({ stamp: z.string() })),
});
export type StoredBulk = z.infer<typeof StoredBulk>;

type Place = Pick<Context, "cluster" | "store">;

/** No environment has this name, so it can be the name of a Lease beside theirs. */
export const leaseOf = (id: string): string => `bulk.${id}`;

function refFor({ store }: Place, id: string): ObjectRef {
  return { ...CONFIG_MAP, namespace: store.namespace, name: `offshoot-bulk-${id}` };
}

const packed = (bulk: StoredBulk): object => ({ [KEY]: gzipSync(JSON.stringify(bulk)).toString("base64") });

/** A damaged or newer one reads as absent, and is never carried on. */
function decodeBulk(stored: KubeObject | undefined): StoredBulk | undefined {
  try {
    if (Number(textAt(stored, ["data", "format"])) > FORMAT) return undefined;
    const bytes = Buffer.from(textAt(stored, ["binaryData", KEY]) ?? "", "base64");
    const bulk = StoredBulk.parse(JSON.parse(gunzipSync(bytes, { maxOutputLength: 32 << 20 }).toString()));
    return { ...bulk, stopped: stored?.metadata.annotations?.[STOPPED] === "true" };
  } catch {
    return undefined;
  }
}

export async function readBulk(place: Place, id: string): Promise<StoredBulk> {
  const bulk = /^[0-9a-f]{12}$/.test(id) ? decodeBulk(await place.cluster.get(refFor(place, id))) : undefined;
  if (bulk) return bulk;
  throw noSuchBulk(id);
}

export function noSuchBulk(id: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-bulk-action",
    message: `There is no bulk action ${JSON.stringify(id.slice(0, 50))}.`,
    fix: `Only the last ${KEPT} are kept. The activity has what was done to each environment.`,
  });
}

async function listStored({ cluster, store }: Place): Promise<{ stored: KubeObject; bulk: StoredBulk }[]> {
  const all = await cluster.list(CONFIG_MAP, { namespace: store.namespace, labelSelector: ALL });
  return all
    .flatMap((stored) => [decodeBulk(stored) ?? []].flat().map((bulk) => ({ stored, bulk })))
    .sort((a, b) => b.bulk.startedAt.localeCompare(a.bulk.startedAt));
}

/** Newest first. */
export async function listBulks(place: Place): Promise<StoredBulk[]> {
  return (await listStored(place)).map(({ bulk }) => bulk);
}

export async function createBulk(place: Place, bulk: StoredBulk): Promise<void> {
  const { apiVersion, kind, ...metadata } = refFor(place, bulk.id);
  for (const { stored } of (await listStored(place)).slice(KEPT - 1)) {
    const { uid = "", labels } = stored.metadata;
    if (labels?.[RUNNING] !== "server") await place.cluster.delete(refOf(stored), { uid });
  }
  const labels = { [labelKeys.holds]: "bulk", [RUNNING]: bulk.served ? "server" : "command" };
  const content = { data: { format: String(FORMAT) }, binaryData: packed(bulk) };
  await place.cluster.create({ apiVersion, kind, metadata: { ...metadata, labels }, ...content });
}

/** Only the holder of its Lease calls this. */
export async function saveBulk(place: Place, bulk: StoredBulk): Promise<void> {
  const ended = bulk.endedAt !== null && { metadata: { labels: { [RUNNING]: null } } };
  await place.cluster.patch(refFor(place, bulk.id), "merge", { ...ended, binaryData: packed(bulk) });
}

/** It is asked before each environment, so it leaves the results on the API server. */
export async function isStopped(place: Place, id: string): Promise<boolean> {
  const path = await place.cluster.path(refFor(place, id));
  const { metadata } = await place.cluster.request<KubeObject>({ path, accept: METADATA_ONLY });
  return metadata.annotations?.[STOPPED] === "true";
}

export async function markStopped(place: Place, id: string): Promise<void> {
  await place.cluster.patch(refFor(place, id), "merge", { metadata: { annotations: { [STOPPED]: "true" } } });
}

export function presentBulk({ id, type, actor, startedAt, endedAt, stopped, items }: StoredBulk): BulkAction {
  const counts = { queued: 0, working: 0, done: 0, skipped: 0, failed: 0 };
  for (const { state } of items) counts[state]++;
  return { id, type, actor, startedAt, endedAt, stopped, counts, items: items.map(({ stamp, ...item }) => item) };
}
