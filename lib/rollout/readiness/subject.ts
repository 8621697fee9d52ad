import { traitsOf } from "@/lib/kube/kinds";
import type { KubeObject } from "@/lib/kube/object";
import type { RolloutContext } from "@/lib/rollout/context";
import type { Tracked } from "@/lib/rollout/tracked";
import { itemsAt, textAt } from "@/lib/kube/path";
import { referencesOf } from "@/lib/kube/pod-spec";
import { storageClassOf, unboundClaim, waitsForPod } from "@/lib/rollout/causes/claim";
import type { Finding } from "@/lib/rollout/finding";
import { changedAt, createdAt } from "@/lib/rollout/shapes";
import { absent, deleted, scaledDown } from "./absent";
import { byStatus } from "./custom";
import { single, type ObservedWorkload, type Readiness, type ReadinessProgress } from "./progress";
import { daemonSet, deployment, replicaSet, statefulSet } from "./replicated";
import { barePod, job } from "./run-once";

function claim(object: KubeObject, context: RolloutContext): ReadinessProgress {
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

function service(object: KubeObject): ReadinessProgress {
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

const rules: Record<Readiness, (object: KubeObject, context: RolloutContext) => ReadinessProgress> = {
  deployment,
  statefulset: statefulSet,
  daemonset: daemonSet,
  replicaset: replicaSet,
  job,
  pod: barePod,
  claim,
  service,
  conditions: byStatus,
};

function observe(tracked: Tracked, context: RolloutContext): ObservedWorkload {
  const readiness = traitsOf(tracked).readiness ?? "conditions";
  const applied = context.named(tracked).find(({ metadata }) => metadata.uid === tracked.uid);
  if (applied && (applied.metadata.generation ?? Infinity) < (tracked.generation ?? 0)) {
    return { ...single(false, 0), tracked, readiness, object: applied };
  }
  const found = applied ?? absent(tracked, context);
  if (!("metadata" in found)) return { ...found, tracked, readiness };
  const progress = scaledDown(tracked, found, context) ?? rules[readiness](found, context);
  const going = found.metadata.deletionTimestamp && !progress.finished;
  return { ...(going ? deleted(tracked) : progress), tracked, readiness, object: found };
}

export function observeWorkload(tracked: Tracked, context: RolloutContext): ObservedWorkload {
  const subject = observe(tracked, context);
  if (tracked.wait !== false || subject.done) return subject;
  const warnings = subject.findings?.filter(({ hint }) => !hint);
  return { ...subject, done: true, since: 0, note: "not waited for", pods: undefined, findings: undefined, warnings };
}
