import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, labelOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt } from "@/lib/kube/path";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { isEntered } from "./plan/guards";
import { readLive } from "./plan/read-live";
import { bareRef, type Stack } from "./stack";

/** Finalizers that Kubernetes removes by itself, as soon as what they wait for is gone. */
const transientFinalizers = new Set([
  "foregroundDeletion",
  "kubernetes.io/pvc-protection",
  "batch.kubernetes.io/job-tracking",
]);

/** The inventory's objects that the cluster still has. */
export async function findRemains(cluster: Cluster, stack: Stack): Promise<KubeObject[]> {
  const entries = [...stack.inventory.values()];
  const live = await readLive(cluster, stack, entries.map(bareRef));
  return entries.flatMap((entry) => {
    const object = live.get(keyOf(entry));
    return object && (entry.patch ? object.metadata.uid === entry.uid : isEntered(object, entry, stack)) ? object : [];
  });
}

function heldByFinalizer(live: KubeObject): Problem[] {
  const finalizers = (live.metadata.finalizers ?? []).filter((finalizer) => !transientFinalizers.has(finalizer));
  if (!live.metadata.deletionTimestamp || finalizers.length === 0) return [];
  return [
    problem({
      code: "finalizer",
      object: labelOf(live),
      message: `${labelOf(live)} is held by the finalizer ${enumerate(finalizers)}.`,
      fix: "Check the controller that owns this finalizer. Offshoot never removes one, because it guards clean-up that has not happened.",
    }),
  ];
}

/** A namespace's conditions name the finalizers and the APIs that hold it. */
function heldByContent(live: KubeObject): Problem[] {
  if (live.kind !== "Namespace") return [];
  const conditions = itemsAt(live, ["status", "conditions"]).filter(({ status }) => status === "True");
  const holding = conditions.filter(({ type, message }) => {
    const finalizers = [...String(message).matchAll(/(\S+) in \d+ resource instances/g)].map(([, name = ""]) => name);
    return String(type).endsWith("Failure") || finalizers.some((finalizer) => !transientFinalizers.has(finalizer));
  });
  return holding.map(({ type, message }) =>
    problem({
      code: String(type).endsWith("Failure") ? "namespace-stuck" : "finalizer",
      object: labelOf(live),
      message: `${labelOf(live)} cannot go yet. ${String(message)}`,
      evidence: conditions.map((condition) => String(condition.message)),
      fix: "Check the controller or the API that the cluster names. Offshoot never removes a finalizer.",
    }),
  );
}

/** The reasons why an object that is being deleted is still there. */
export function holdersOf(live: KubeObject): Problem[] {
  return [...heldByFinalizer(live), ...heldByContent(live)];
}

/** The reasons why these objects are still there, other than the time that deleting takes. */
export async function explainRemains(cluster: Cluster, stack: Stack, remains: KubeObject[]): Promise<Problem[]> {
  const options = { namespace: stack.namespace, labelSelector: `${labelKeys.environment}=${stack.name}` };
  const pods = (await cluster.list({ apiVersion: "v1", kind: "Pod" }, options).catch(unless(403))) ?? [];
  const objects = new Map([...remains, ...pods].map((object) => [object.metadata.uid, object]));
  return [...[...objects.values()].flatMap(heldByFinalizer), ...remains.flatMap(heldByContent)];
}
