import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { BulkItem, BulkRequest, BulkSummary } from "@/lib/model/bulk";
import type { DocumentKind } from "./document-kind";

const KEY = "action.json.gz";
const STOPPED = "offshoot.dev/stopped";
const RUNNING = "offshoot.dev/running";
/** Selects the open ones that a server began. One that a command line began ends with it. */
export const RESUMABLE = `${RUNNING}=server`;

const StoredBulk = BulkSummary.omit({ counts: true }).extend({
  ...BulkRequest.pick({ by: true, reason: true, timeout: true }).shape,
  /** A server began it. */
  served: z.boolean(),
  /** An item's `reason` is the queue's, and counts if the action has none. */
  items: z.array(BulkItem.extend({ stamp: z.string(), reason: z.string().optional() })),
});
export type StoredBulk = z.infer<typeof StoredBulk>;

/** A stop is an annotation, so that it can be asked for before each environment without reading the results. */
export function isStopped(metadata: KubeObject["metadata"]): boolean {
  return metadata.annotations?.[STOPPED] === "true";
}

export function bulkIdOf({ metadata }: KubeObject): string | undefined {
  return /^offshoot-bulk-(\w+)$/.exec(metadata.name)?.[1];
}

/** By id. A damaged one reads as absent, and is never carried on. */
export const BULK: DocumentKind<StoredBulk> = {
  kind: "ConfigMap",
  holds: "bulk",
  name: (id) => `offshoot-bulk-${id}`,
  shape: StoredBulk,
  encode: (bulk) => ({
    labels: { [RUNNING]: bulk.endedAt !== null ? undefined : bulk.served ? "server" : "command" },
    annotations: { [STOPPED]: bulk.stopped ? "true" : undefined },
    binaryData: { [KEY]: gzipSync(JSON.stringify(bulk)).toString("base64") },
  }),
  decode(stored) {
    const bytes = Buffer.from(textAt(stored, ["binaryData", KEY]) ?? "", "base64");
    const bulk = JSON.parse(gunzipSync(bytes, { maxOutputLength: 32 << 20 }).toString()) as object;
    return { ...bulk, stopped: isStopped(stored.metadata) };
  },
};
