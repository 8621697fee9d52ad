import { traitsOf } from "@/lib/kube/kinds";
import type { KubeObject } from "@/lib/kube/object";
import type { RolloutContext } from "@/lib/rollout/context";
import type { Tracked } from "@/lib/rollout/tracked";
import { absent, deleted } from "./absent";
import { byStatus } from "./custom";
import { claim, service } from "./passive";
import { single, type ObservedWorkload, type Readiness, type ReadinessProgress } from "./progress";
import { daemonSet, deployment, replicaSet, statefulSet } from "./replicated";
import { barePod, job } from "./run-once";
import { scaledDown } from "./scaled-down";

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
  if (!isObject(found)) return { ...found, tracked, readiness };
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

function isObject(found: ReadinessProgress | KubeObject): found is KubeObject {
  return "metadata" in found;
}
