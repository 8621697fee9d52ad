import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { objectLabel } from "@/lib/model/names";
import { rememberedLog } from "@/lib/rollout/causes/scope";
import { readEvents } from "@/lib/rollout/event";
import { IMMEDIATELY, type Finding } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import { wordsOf, changedAt } from "@/lib/rollout/shapes";
import type { JobEnd, Tracked } from "@/lib/rollout/tracked";
import { numberAt } from "@/lib/kube/path";
import { count } from "@/lib/model/text";
import { single, type ReadinessProgress } from "./progress";

/** A Job's last event is written just after its status, which may remove it at once. */
const EVENT_LAG_MS = 1000;

export function deleted(tracked: Tracked): ReadinessProgress {
  const finding: Finding = {
    code: "deleted",
    message: `${objectLabel(tracked)} was deleted from the cluster, and not by Offshoot.`,
    fix: "Redeploy to make it again.",
    finalAt: IMMEDIATELY,
  };
  return single(false, 0, { findings: [finding] });
}

function ended(tracked: Tracked, context: RolloutContext, finished: JobEnd, words?: string): ReadinessProgress {
  if (finished === "succeeded") return single(true, 0, { note: "completed", finished, makesUntil: 0 });
  const finding: Finding = {
    code: "job-failed",
    message: `${tracked.name} failed, and the cluster has since removed it.`,
    evidence: [words, ...rememberedLog(tracked, context)],
    fix: "Redeploy to run it again. Raise its ttlSecondsAfterFinished to keep its log for longer.",
    finalAt: IMMEDIATELY,
  };
  return single(false, 0, { findings: [finding], finished });
}

/** A Job that ended and was removed while nobody was looking. */
function expired(
  tracked: Tracked,
  context: RolloutContext,
  goneAt: number,
  pending: ReadinessProgress,
): ReadinessProgress {
  if (!context.reached(goneAt + EVENT_LAG_MS)) return pending;
  const { uid, namespace = "" } = tracked;
  const fact = context.ask(uid, { type: "events", namespace, uid }, () => Infinity);
  if (!fact) return pending;
  const last = readEvents(fact.type === "events" ? fact.events : []).findLast(({ reason }) =>
    /^(Completed|\w+Exceeded|PodFailurePolicy|FailedIndexes)$/.test(reason),
  );
  if (last) return ended(tracked, context, last.reason === "Completed" ? "succeeded" : "failed", wordsOf(last));
  const warning: Finding = {
    code: "job-unseen",
    message: `${tracked.name} was removed before Offshoot saw how it ended. It is taken to have succeeded.`,
    fix: "Raise its ttlSecondsAfterFinished, or wait for the deploy.",
  };
  return single(true, 0, { note: "removed", warnings: [warning], makesUntil: 0 });
}

/**
 * The cache does not hold what the apply left. Either it is behind, or the object was deleted, or deleted and made
 * again; in that last case the new object is returned to be judged.
 */
export function absent(tracked: Tracked, context: RolloutContext): ReadinessProgress | KubeObject {
  if (tracked.finished) return ended(tracked, context, tracked.finished);
  const { apiVersion, kind, namespace, name } = tracked;
  const ref = { apiVersion, kind, namespace, name };
  const pending = single(false, 0, {
    makesUntil: traitsOf(ref).runsOnce || traitsOf(ref).readiness === "conditions" ? Infinity : undefined,
  });
  const cached = context.named(ref);
  const key = `${keyOf(ref)} ${tracked.uid} ${cached.map(({ metadata }) => metadata.uid).join()}`;
  const fact = context.ask(key, { type: "object", ref }, (last) =>
    last.type === "object" && !last.object ? Infinity : 5000,
  );
  if (fact?.type !== "object") return { ...pending, note: fact && "cannot be read" };
  if (!fact.object) return tracked.expires ? expired(tracked, context, fact.at, pending) : deleted(tracked);
  const { uid } = fact.object.metadata;
  if (uid === tracked.uid) return pending;
  return cached.find(({ metadata }) => metadata.uid === uid) ?? deleted(tracked);
}

/** A workload that its manifest gives pods, and that somebody has scaled to zero. An autoscaler may do that. */
export function scaledDown(
  tracked: Tracked,
  object: KubeObject,
  context: RolloutContext,
): ReadinessProgress | undefined {
  const { apiVersion, kind, namespace, name, replicas } = tracked;
  if (!replicas || numberAt(object, ["spec", "replicas"]) !== 0) return undefined;
  const { uid, generation } = object.metadata;
  const question = { type: "scaling", ref: { apiVersion, kind, namespace, name } } as const;
  const fact = context.ask(`${uid} ${generation}`, question, (last) => (last.type === "unknown" ? 60_000 : Infinity));
  if (fact?.type !== "scaling" || !fact.stoppedByHand) return undefined;
  const finding: Finding = {
    code: "scaled-to-zero",
    message: `${name} was scaled to zero by hand, and its manifest asks for ${count(replicas, "pod")}.`,
    fix: "Redeploy to start it again. To stop the whole environment, put it to sleep.",
    finalAt: IMMEDIATELY,
  };
  return { done: false, ready: 0, desired: replicas, since: changedAt(object), findings: [finding] };
}
