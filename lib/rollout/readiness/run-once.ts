import type { KubeObject } from "@/lib/kube/object";
import { numberAt, valueAt } from "@/lib/kube/path";
import { containersIn, hasEnded, lastExit, readinessSince } from "@/lib/rollout/container";
import type { Finding } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import { changedAt, conditionOf, counter, createdAt, isPod, timeOf } from "@/lib/rollout/shapes";
import { single, type ReadinessProgress } from "./progress";
import { isSettled } from "./settled";

export function job(object: KubeObject, context: RolloutContext): ReadinessProgress {
  const desired = numberAt(object, ["spec", "completions"]) ?? 1;
  const ready = Math.min(counter(object, "succeeded"), desired);
  const complete = conditionOf(object, "Complete", "True");
  if (complete) {
    const since = timeOf(complete.lastTransitionTime);
    return { done: true, ready: desired, desired, since, note: "completed", finished: "succeeded", makesUntil: 0 };
  }
  if (valueAt(object, ["spec", "suspend"]) === true) {
    const warning: Finding = {
      code: "suspended",
      message: `${object.metadata.name} is suspended, so the deploy does not wait for it.`,
      fix: "Remove `suspend: true` if it should run with every deploy.",
      path: ["spec", "suspend"],
    };
    return { done: true, ready, desired, since: 0, note: "suspended", warnings: [warning] };
  }
  const pods = context.podsOf(object);
  const unsettled = pods.filter((pod) => !hasEnded(pod));
  const progress = { done: false, ready, desired, since: createdAt(object), pods, unsettled, creator: object };
  if (conditionOf(object, "Failed", "True") ?? conditionOf(object, "FailureTarget", "True")) {
    return { ...progress, finished: "failed" };
  }
  const note = unsettled.some((pod) => pod.status?.phase === "Running") ? "running" : undefined;
  return { ...progress, note, lacksPods: unsettled.length === 0, makesUntil: Infinity };
}

export function barePod(object: KubeObject, context: RolloutContext): ReadinessProgress {
  // The kubelet has not seen a new image yet, so the status is about the old one.
  const behind = (counter(object, "observedGeneration") || Infinity) < (object.metadata.generation ?? 0);
  if (!isPod(object) || behind) return single(false, changedAt(object), { pods: [] });
  if (object.status?.phase === "Succeeded") {
    const ends = containersIn(object).map((container) => timeOf(lastExit(container)?.finishedAt));
    return single(true, Math.max(0, ...ends), { note: "completed" });
  }
  const done = isSettled(object, context);
  return single(done, readinessSince(object), { pods: [object], unsettled: done || hasEnded(object) ? [] : [object] });
}
