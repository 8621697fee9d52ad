import type { Cluster } from "@/lib/kube/cluster";
import { labelKeys } from "@/lib/kube/labels";
import { groupKind, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import type { InventoryEntry } from "@/lib/stack/inventory";

export const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };

/** A StatefulSet's claims carry its selector's labels and none of its own, so this is all there is to find them by. */
export function claimsSpec(object: KubeObject): InventoryEntry["claims"] {
  if (groupKind(object) !== "StatefulSet.apps") return undefined;
  const templates = itemsAt(object, ["spec", "volumeClaimTemplates"]).map((t) => textAt(t, ["metadata", "name"]) ?? "");
  const labels = Object.entries(mapAt(object, ["spec", "selector", "matchLabels"]) ?? {});
  if (templates.length === 0) return undefined;
  return { templates, labels: Object.fromEntries(labels.map(([name, value]) => [name, String(value)])) };
}

/** Claims that are older than our first StatefulSet of this name are somebody else's, unless that was adopted. */
export function datedBy(entry: InventoryEntry, live: KubeObject | undefined): InventoryEntry {
  return datedAt(entry, live?.metadata.creationTimestamp);
}

export function datedAt(entry: InventoryEntry, time: string | undefined): InventoryEntry {
  return entry.claims ? { ...entry, claims: { ...entry.claims, since: entry.claims.since ?? time } } : entry;
}

export function isClaimNameOf(set: InventoryEntry, claim: { namespace?: string; name: string }): boolean {
  const base = /^(.*)-\d+$/.exec(claim.name)?.[1];
  return (
    set.namespace === claim.namespace && (set.claims?.templates ?? []).some((name) => `${name}-${set.name}` === base)
  );
}

/** The claims that a StatefulSet of ours made, and that no environment has entered into an inventory yet. */
export async function claimsOf(cluster: Cluster, set: InventoryEntry): Promise<KubeObject[]> {
  if (!set.claims) return [];
  const { labels, since } = set.claims;
  const labelSelector = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  const claims = await cluster.list(CLAIM, { namespace: set.namespace, labelSelector: labelSelector.join(",") });
  return claims.filter(
    ({ metadata }) =>
      isClaimNameOf(set, metadata) &&
      !metadata.labels?.[labelKeys.id] &&
      (set.adopted || (since !== undefined && (metadata.creationTimestamp ?? "") >= since)),
  );
}
