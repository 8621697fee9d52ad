import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Cluster } from "@/lib/kube/cluster";
import type { KubeObject } from "@/lib/kube/object";
import type { Transport } from "@/lib/kube/transport";

/** Admission rules can change while neither the manifest nor the object does, so the cluster is asked again in time. */
const TRUSTED_MS = 3_600_000;
const MAX_PAIRS = 20_000;

interface Pair {
  /** A checksum of the manifest, its field manager and the live object's `resourceVersion`. */
  checksum: string;
  /** The API server's warnings about the object. */
  warnings: string[];
}

export function pairChecksum(body: KubeObject, live: KubeObject, manager: string | undefined): string {
  return hash("sha256", JSON.stringify([live.metadata.resourceVersion, manager, body]), "base64");
}

const byConnection = new WeakMap<Transport, LRUCache<string, Pair>>();

/**
 * The pairs of manifest and live object whose dry run changed nothing at all, by UID. Any write to the object gives it
 * a new `resourceVersion`, and every plan reads that from the cluster, so no drift can hide behind a pair.
 */
export function unchangedPairs({ transport }: Cluster): LRUCache<string, Pair> {
  const pairs = byConnection.get(transport) ?? new LRUCache<string, Pair>({ max: MAX_PAIRS, ttl: TRUSTED_MS });
  byConnection.set(transport, pairs);
  return pairs;
}
