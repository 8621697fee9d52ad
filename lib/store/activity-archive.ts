import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt, valueAt } from "@/lib/kube/path";
import type { Lines } from "./activity-entry";

export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
export const RECENT = "offshoot-activity";
export const ACTIVITY_LABELS = { [labelKeys.holds]: "activity" };

export interface Bounds {
  /** How many lines the ConfigMap of recent activity takes before they move to an archive. */
  lines: number;
  archives: number;
}

const StoredLines = z.record(z.string(), z.string());

/** The recent lines and every archive, as of one moment. */
export function listActivityConfigMaps(cluster: Cluster, namespace: string): Promise<KubeObject[]> {
  return cluster.list(CONFIG_MAP, { namespace, labelSelector: `${labelKeys.holds}=activity` });
}

export function linesOf(stored: KubeObject | undefined): Lines {
  const packed = textAt(stored, ["binaryData", "lines.json.gz"]);
  try {
    if (!packed) return StoredLines.parse(valueAt(stored, ["data"]) ?? {});
    return StoredLines.parse(
      JSON.parse(gunzipSync(Buffer.from(packed, "base64"), { maxOutputLength: 16 << 20 }).toString()),
    );
  } catch {
    return {};
  }
}

function numberOf({ metadata }: KubeObject): number {
  return Number(/^offshoot-activity-(\d+)$/.exec(metadata.name)?.[1] ?? 0);
}

/**
 * Moves the recent lines into the next archive, and deletes the oldest archives. A line leaves only once an archive
 * has it, and only one writer can create a given number, so any number of processes may do this, or die in it.
 */
export async function archiveRecent(cluster: Cluster, namespace: string, bounds: Bounds): Promise<void> {
  const stored = await listActivityConfigMaps(cluster, namespace);
  const recent = stored.find(({ metadata }) => metadata.name === RECENT);
  if (!recent) return;
  const archives = stored.filter(numberOf).sort((a, b) => numberOf(b) - numberOf(a));
  const archived = linesOf(archives[0]);
  const lines = Object.entries(linesOf(recent));
  const fresh = lines.filter(([key]) => !Object.hasOwn(archived, key));
  const full = fresh.length >= bounds.lines;
  if (full) {
    const name = `${RECENT}-${String((archives[0] ? numberOf(archives[0]) : 0) + 1).padStart(6, "0")}`;
    const packed = gzipSync(JSON.stringify(Object.fromEntries(fresh))).toString("base64");
    const metadata = { namespace, name, labels: ACTIVITY_LABELS };
    const archive = { ...CONFIG_MAP, metadata, binaryData: { "lines.json.gz": packed } };
    const created = await cluster.create(archive).catch(unless(409));
    if (!created) return;
    archives.unshift(created);
  }
  const moved = lines.filter(([key]) => full || Object.hasOwn(archived, key));
  await cluster.patch(refOf(recent), "merge", { data: Object.fromEntries(moved.map(([key]) => [key, null])) });
  for (const old of archives.slice(bounds.archives)) await cluster.delete(refOf(old), { uid: old.metadata.uid ?? "" });
}
