import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { explainDeletion, type DeletionHolders } from "./holders";
import { isEntered } from "./plan/guards";
import { readLive } from "./plan/read-live";
import { bareRef, type Stack } from "./stack";

/** The inventory's objects that the cluster still has. */
export async function findRemains(cluster: Cluster, stack: Stack): Promise<KubeObject[]> {
  const entries = [...stack.inventory.values()];
  const live = await readLive(cluster, stack, entries.map(bareRef));
  return entries.flatMap((entry) => {
    const object = live.get(keyOf(entry));
    return object && (entry.patch ? object.metadata.uid === entry.uid : isEntered(object, entry, stack)) ? object : [];
  });
}

/** Why an environment's objects, or its pods, are still there. */
export async function explainRemains(
  cluster: Cluster,
  stack: Stack,
  remains: KubeObject[],
  now: number,
): Promise<DeletionHolders> {
  const options = { namespace: stack.namespace, labelSelector: `${labelKeys.environment}=${stack.name}` };
  const pods = (await cluster.list({ apiVersion: "v1", kind: "Pod" }, options).catch(unless(403))) ?? [];
  return explainDeletion(cluster, [...remains, ...pods], now);
}
