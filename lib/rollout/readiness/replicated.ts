import type { KubeObject } from "@/lib/kube/object";
import { numberAt, textAt, valueAt } from "@/lib/kube/path";
import { hasEnded, isReady, readinessSince } from "@/lib/rollout/container";
import type { Finding } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import { changedAt, conditionOf, counter, timeOf, wordsOf, type Pod } from "@/lib/rollout/shapes";
import type { ReadinessProgress } from "./progress";
import { isSettled } from "./settled";

const REVISION = "deployment.kubernetes.io/revision";
const DEFAULT_PROGRESS_DEADLINE = 600;

const replicasOf = (object: KubeObject): number => numberAt(object, ["spec", "replicas"]) ?? 1;
const isObserved = (object: KubeObject): boolean =>
  counter(object, "observedGeneration") >= (object.metadata.generation ?? 0);

function unobserved(object: KubeObject, desired: number): ReadinessProgress {
  return { done: false, ready: 0, desired, since: changedAt(object), pods: [] };
}

/** `agreed`: the controller's own counts say that it is done. */
function tally(
  object: KubeObject,
  pods: Pod[],
  desired: number,
  agreed: boolean,
  context: RolloutContext,
): ReadinessProgress {
  const alive = pods.filter((pod) => !hasEnded(pod));
  const unsettled = alive.filter((pod) => !isSettled(pod, context));
  const ready = Math.min(alive.length - unsettled.length, desired);
  const done = agreed && ready === desired;
  const since = done
    ? Math.max(0, ...alive.map(readinessSince))
    : unsettled.length > 0
      ? Math.min(...unsettled.map(readinessSince))
      : changedAt(object);
  const note = desired === 0 ? "scaled to zero" : undefined;
  return { done, ready, desired, since, note, pods, unsettled, creator: object, lacksPods: alive.length < desired };
}

function overdue(object: KubeObject, context: RolloutContext): string | undefined {
  const condition = conditionOf(object, "Progressing", "False");
  const seconds = numberAt(object, ["spec", "progressDeadlineSeconds"]) ?? DEFAULT_PROGRESS_DEADLINE;
  // Only a deadline that someone chose may cut the deploy's own timeout short.
  if (condition?.reason !== "ProgressDeadlineExceeded" || seconds === DEFAULT_PROGRESS_DEADLINE) return undefined;
  if (context.policy.waitForImageMs > 0) return undefined;
  const current = timeOf(condition.lastTransitionTime) >= context.startedAt;
  return current || context.reached(context.startedAt + seconds * 1000) ? wordsOf(condition) : undefined;
}

function paused(object: KubeObject, desired: number): ReadinessProgress {
  const warning: Finding = {
    code: "paused",
    message: `${object.metadata.name} is paused, so this revision is not rolled out to it.`,
    fix: "Remove `paused: true` from the manifest, or run `kubectl rollout resume`.",
    path: ["spec", "paused"],
  };
  const ready = Math.min(counter(object, "availableReplicas"), desired);
  return { done: true, ready, desired, since: 0, note: "paused", pods: [], warnings: [warning] };
}

export function deployment(object: KubeObject, context: RolloutContext): ReadinessProgress {
  const desired = replicasOf(object);
  if (!isObserved(object)) return unobserved(object, desired);
  const updated = counter(object, "updatedReplicas");
  const hasOldPods = counter(object, "replicas") > updated;
  if (valueAt(object, ["spec", "paused"]) === true && (hasOldPods || updated < desired)) return paused(object, desired);
  const revision = object.metadata.annotations?.[REVISION];
  const current = context.ownedBy(object).find(({ metadata }) => metadata.annotations?.[REVISION] === revision);
  // With Recreate the annotation names the old ReplicaSet until its pods are gone. The count is never behind.
  const pods = current && updated > 0 ? context.podsOf(current) : [];
  const agreed = !hasOldPods && updated >= desired && counter(object, "availableReplicas") >= desired;
  const progress = tally(object, pods, desired, agreed, context);
  return { ...progress, creator: current, hasOldPods, overdue: progress.done ? undefined : overdue(object, context) };
}

export function replicaSet(object: KubeObject, context: RolloutContext): ReadinessProgress {
  const desired = replicasOf(object);
  if (!isObserved(object)) return unobserved(object, desired);
  return tally(object, context.podsOf(object), desired, counter(object, "availableReplicas") >= desired, context);
}

function heldBack(object: KubeObject, held: Pod[]): Finding[] {
  if (held.length === 0) return [];
  const onDelete = updatesOnDelete(object);
  return [
    {
      code: "update-held",
      message: `${object.metadata.name} still runs the last revision in ${held.length === 1 ? "one pod" : `${held.length} pods`}, because of its ${onDelete ? "OnDelete strategy" : "partition"}.`,
      evidence: held.slice(0, 5).map(({ metadata }) => `Pod/${metadata.name}`),
      fix: onDelete ? "Delete those pods, or use the RollingUpdate strategy." : "Set the partition to 0 to update all.",
      path: ["spec", "updateStrategy"],
    },
  ];
}

function updatesOnDelete(object: KubeObject): boolean {
  return textAt(object, ["spec", "updateStrategy", "type"]) === "OnDelete";
}

export function statefulSet(object: KubeObject, context: RolloutContext): ReadinessProgress {
  const desired = replicasOf(object);
  if (!isObserved(object)) return unobserved(object, desired);
  const start = numberAt(object, ["spec", "ordinals", "start"]) ?? 0;
  const partition = numberAt(object, ["spec", "updateStrategy", "rollingUpdate", "partition"]) ?? 0;
  const position = (pod: Pod): number => Number(pod.metadata.name.split("-").at(-1)) - start;
  const revision = textAt(object, ["status", "updateRevision"]);
  const all = context.podsOf(object);
  const outdated = all.filter(({ metadata }) => metadata.labels?.["controller-revision-hash"] !== revision);
  const held = outdated.filter((pod) => updatesOnDelete(object) || position(pod) < partition);
  const old = outdated.filter((pod) => !held.includes(pod));
  const pods = all.filter((pod) => !old.includes(pod) && position(pod) < desired);
  const agreed = old.length === 0 && counter(object, "availableReplicas") >= desired;
  const progress = tally(object, pods, desired, agreed, context);
  // The controller waits for an old pod to turn ready before it goes on, which a broken one never does.
  const stuck = old.filter((pod) => !isReady(pod));
  if (pods.every(isReady)) for (const pod of stuck) context.nudge("replace", pod);
  return { ...progress, held, lacksPods: all.length < desired, warnings: heldBack(object, held) };
}

export function daemonSet(object: KubeObject, context: RolloutContext): ReadinessProgress {
  const desired = counter(object, "desiredNumberScheduled");
  if (!isObserved(object)) {
    // Its controller writes no status in a round in which a pod was refused.
    return { ...unobserved(object, desired), creator: object, lacksPods: true };
  }
  const generation = object.metadata.annotations?.["deprecated.daemonset.template.generation"];
  const all = context.podsOf(object);
  // After a rollback, pods that match the template again keep their earlier generation.
  const allUpdated = counter(object, "updatedNumberScheduled") >= desired && all.length <= desired;
  const outdated = all.filter(
    ({ metadata }) => !allUpdated && metadata.labels?.["pod-template-generation"] !== generation,
  );
  const held = updatesOnDelete(object) ? outdated : [];
  const pods = all.filter((pod) => held.includes(pod) || !outdated.includes(pod));
  const progress = tally(object, pods, desired, counter(object, "numberAvailable") >= desired, context);
  if (desired > 0) return { ...progress, held, warnings: heldBack(object, held) };
  const warning: Finding = {
    code: "no-matching-node",
    message: `${object.metadata.name} runs nowhere, because no node suits it.`,
    fix: "Check its nodeSelector, affinity and tolerations against `kubectl get nodes --show-labels`.",
    path: ["spec", "template", "spec", "nodeSelector"],
  };
  return { ...progress, note: "runs nowhere", warnings: [warning] };
}
