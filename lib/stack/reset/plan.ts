import type { Cluster } from "@/lib/kube/cluster";
import { statusOf } from "@/lib/kube/errors";
import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { toOffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { problem, type Problem } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import { errorOfCreating, errorOfDeleting } from "@/lib/stack/plan/dry-run";
import type { StackPlan } from "@/lib/stack/plan/plan-stack";
import { explainRefusal } from "@/lib/stack/plan/refusals";
import { entryFor } from "@/lib/stack/plan/removals";
import type { Decision, Removal } from "@/lib/stack/plan/step";
import { isOurs, type Stack } from "@/lib/stack/stack";
import { findResetClaims } from "./claims";

function recreate(decision: Decision, live: KubeObject | undefined): Decision {
  const { ref, manifest, body } = decision;
  const entry = decision.entry && { ...decision.entry, uid: undefined, run: undefined };
  return live
    ? { action: "replace", ref, manifest, body, live, entry, wipes: true }
    : { action: "create", ref, manifest, body, entry, notes: ["Runs again"] };
}

/** Dry-runs the delete and the create, so that nothing is deleted that could not be made again. */
async function refusalsOf(cluster: Cluster, step: Decision | Removal): Promise<Problem[]> {
  const { live } = step;
  if (!step.wipes || !live) return [];
  const refused = await errorOfDeleting(cluster, live);
  if (refused) {
    const message = `${labelOf(live)} may not be deleted, so it cannot start over. ${toOffshootError(refused).message}`;
    return [problem({ code: "cannot-delete", object: labelOf(live), message, fix: "Lift what protects it." })];
  }
  if (!("body" in step)) return [];
  const error = await errorOfCreating(cluster, step.body);
  // A quota counts the object that is about to go.
  if (!error || statusOf(error)?.message.includes("exceeded quota")) return [];
  return explainRefusal(cluster, step.manifest, error);
}

/**
 * Turns a deploy's plan into a reset's. Every workload is made anew, also one without a claim: it has scratch volumes,
 * and what it remembers of the old data would be wrong.
 */
export async function planReset(cluster: Cluster, stack: Stack, planned: StackPlan): Promise<StackPlan> {
  const { claims, owners, ...findings } = await findResetClaims(cluster, stack, planned);
  const deletions = new Set([...claims.map(({ metadata }) => metadata.uid), ...owners]);
  const goes = (live: KubeObject): boolean =>
    deletions.has(live.metadata.uid) ||
    (isOurs(stack, live) && Boolean(traitsOf(live).podTemplate) && !live.metadata.ownerReferences?.length);

  const decisions = planned.decisions.map((decision) => {
    const { live, entry, finished } = decision;
    return entry && !entry.patch && (live ? goes(live) : finished) ? recreate(decision, live) : decision;
  });
  const wiped = (live: KubeObject, does: Removal["does"]): Removal => {
    const ref = refOf(live);
    const entry = stack.inventory.get(keyOf(ref)) ?? entryFor(live, undefined);
    return { action: "delete", ref, live, entry, does, wipes: true };
  };
  const known = new Set([...decisions, ...planned.removals].map(({ ref }) => keyOf(ref)));
  const removals = [
    ...planned.removals.map((removal) => {
      const { live, does, enlists } = removal;
      if (!deletions.has(live.metadata.uid) && !(does === "delete" && goes(live))) return removal;
      return wiped(live, enlists ? "forget" : "delete");
    }),
    ...claims.filter((claim) => !known.has(keyOf(refOf(claim)))).map((claim) => wiped(claim, "forget")),
  ];

  // What stood in the way of updating an object, or had drifted in it, goes with it.
  const remade = new Set(decisions.filter(({ wipes }) => wipes).map(({ ref }) => objectLabel(ref)));
  const stands = ({ object = "" }: Problem): boolean => !remade.has(object);
  const refusals = await inParallel([...decisions, ...removals], (step) => refusalsOf(cluster, step));
  return {
    ...planned,
    decisions,
    removals,
    warnings: [...planned.warnings.filter(stands), ...findings.warnings],
    blockers: [...planned.blockers.filter(stands), ...findings.blockers, ...refusals.flat()],
  };
}
