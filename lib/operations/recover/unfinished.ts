import type { Cluster } from "@/lib/kube/cluster";
import { traitsOf } from "@/lib/kube/kinds";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { hookOf, isHook } from "@/lib/manifests/hooks";
import { problem, type Problem } from "@/lib/model/problem";
import type { Drafted } from "@/lib/operations/deploy/draft";
import { isPolicy } from "@/lib/operations/deploy/policies";
import { inParallel } from "@/lib/stack/concurrency";
import { CLAIM } from "@/lib/stack/plan/claims";
import { endOfJob } from "@/lib/stack/plan/jobs";
import type { Stack } from "@/lib/stack/stack";
import { isMarkedUnfinished } from "./mark";

// Unfinished work leaves a mark, but not before one object exists, and 0.1.0 left none. So what is there counts too.

/** Whether a Job or a Pod has failed or is still running. */
export function isUnfinishedRun(live: KubeObject | undefined): boolean {
  if (!live || !traitsOf(live).isRun) return false;
  return endOfJob(live) !== "succeeded" && textAt(live, ["status", "phase"]) !== "Succeeded";
}

/**
 * Where a leftover's install evidently stopped: `before` its first ordinary object, or in a `hook` that only an install
 * runs. `objects` may have only their metadata, and are `complete` if every kind was listed.
 */
export async function whereInstallStopped(
  cluster: Cluster,
  stack: Stack,
  { objects, complete }: { objects: KubeObject[]; complete: boolean },
): Promise<"before" | "hook" | undefined> {
  const comesFirst = (object: KubeObject): boolean =>
    isHook(object) || traitsOf(object).stage === "definitions" || isPolicy(stack, refOf(object));
  if (complete && objects.every(comesFirst)) {
    // A StatefulSet's claims outlast it, and do not have our labels.
    const claims = stack.ownsNamespace ? await cluster.list(CLAIM, { namespace: stack.namespace }) : [];
    if (![...objects, ...claims].some(({ kind }) => kind === CLAIM.kind)) return "before";
  }
  if (objects.some((object) => isMarkedUnfinished(object, "install"))) return "hook";
  const hooks = objects.filter(
    (object) => traitsOf(object).isRun && hookOf(object)?.phases.every((phase) => /^(pre|post)-install$/.test(phase)),
  );
  return (await inParallel(hooks, (hook) => cluster.get(refOf(hook)))).some(isUnfinishedRun) ? "hook" : undefined;
}

/** A clone that has no workload, and nothing but what is made for the copy of its volumes, did not get past that. */
function isHalfCopied({ target: { leftover }, decisions, removals }: Drafted): boolean {
  const steps = [...decisions, ...removals];
  if (leftover && steps.some(({ live }) => isMarkedUnfinished(live, "copy"))) return true;
  if (!leftover?.provenance?.cloned) return false;
  const isForCopy = (live: KubeObject): boolean =>
    /^(definitions|policy)$/.test(traitsOf(live).stage) ||
    live.kind === CLAIM.kind ||
    live.type === "kubernetes.io/dockerconfigjson";
  const startsWorkloads = decisions.some(({ action, ref }) => action === "create" && traitsOf(ref).podTemplate);
  return startsWorkloads && steps.every(({ live }) => !live || isForCopy(live));
}

export function halfCopyBlockers(drafted: Drafted): Problem[] {
  if (!isHalfCopied(drafted)) return [];
  const { stack } = drafted.target;
  const message = `${stack.name} is a clone that never started, so its data may be half a copy, and nothing may run on it.`;
  const fix = `Run \`offshoot teardown leftover_${stack.name}\`, and clone it again.`;
  return [problem({ code: "half-copied", message, fix })];
}
