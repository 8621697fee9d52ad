import type { KubeObject } from "@/lib/kube/object";
import { numberAt } from "@/lib/kube/path";
import { count } from "@/lib/model/text";
import { IMMEDIATELY, type Finding } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import { changedAt } from "@/lib/rollout/shapes";
import type { Tracked } from "@/lib/rollout/tracked";
import type { ReadinessProgress } from "./progress";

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
