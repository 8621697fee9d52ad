import type { KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { referencesOf } from "@/lib/kube/pod-spec";
import { storageClassOf, unboundClaim, waitsForPod } from "@/lib/rollout/causes/claim";
import type { Finding } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import { changedAt, createdAt } from "@/lib/rollout/shapes";
import { single, type ReadinessProgress } from "./progress";

export function claim(object: KubeObject, context: RolloutContext): ReadinessProgress {
  const { name, namespace } = object.metadata;
  const phase = textAt(object, ["status", "phase"]);
  if (phase === "Bound") return single(true, 0);
  const since = phase === "Lost" ? changedAt(object) : createdAt(object);
  const awaited = context.pods.some(
    (pod) =>
      pod.metadata.namespace === namespace &&
      !pod.metadata.deletionTimestamp &&
      !pod.spec?.nodeName &&
      referencesOf(pod).some((used) => used.kind === "PersistentVolumeClaim" && used.name === name),
  );
  // The pod that it holds up names the cause.
  if (awaited) return single(false, since, { note: "not bound" });
  if (phase !== "Lost" && waitsForPod(object, storageClassOf(object, context), context)) {
    return single(true, 0, { note: "binds when a pod uses it" });
  }
  return single(false, since, { note: "not bound", findings: unboundClaim(object, context, "There is no storage") });
}

export function service(object: KubeObject): ReadinessProgress {
  const wantsAddress = textAt(object, ["spec", "type"]) === "LoadBalancer";
  if (!wantsAddress || itemsAt(object, ["status", "loadBalancer", "ingress"]).length > 0) return single(true, 0);
  const warning: Finding = {
    code: "no-address",
    message: `The load balancer of ${object.metadata.name} has no address yet, so it cannot be reached from outside.`,
    fix: "Give it a few minutes. If the cluster has no load balancers, use an Ingress or `kubectl port-forward`.",
    path: ["spec", "type"],
  };
  return single(true, 0, { warnings: [warning] });
}
