import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { hookOf } from "@/lib/manifests/hooks";
import { changesCluster } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { applyDecisions, type Applying } from "@/lib/stack/apply/apply";
import { prune, type Pruning } from "@/lib/stack/apply/prune";
import { reasonToSpare } from "@/lib/stack/plan/guards";
import type { Decision, Removal } from "@/lib/stack/plan/step";
import { carriesId } from "@/lib/stack/stack";
import { hooksInOrder, isRun } from "./plan";

export interface Hooking extends Omit<Applying, "onApplied">, Pick<Pruning, "done"> {
  onHook(hook: Decision): void;
  /** Waits until a Job or a Pod has ended, and gives the causes if it did not succeed. */
  awaitEnd(hook: Decision, made: KubeObject): Promise<Problem[]>;
}

/** A hook's object may have been made, or removed, since the plan: by an earlier phase, or by the cluster. */
async function asOfNow({ cluster, stack, applied }: Hooking, hook: Decision): Promise<Decision | undefined> {
  const live = await cluster.get(hook.ref);
  const creating: Decision = { ...hook, action: "create", live: undefined, takeover: undefined };
  if (!live || live.metadata.deletionTimestamp) return hook.entry && { ...creating, live };
  const planned = live.metadata.uid === hook.live?.metadata.uid;
  // Creating it then fails, and says that somebody else has made it.
  if (!planned && !carriesId(stack, live)) return creating;
  if (isRun(hook.ref)) return hook.entry && { ...hook, action: "replace", live };
  if (applied.has(keyOf(hook.ref))) return undefined;
  if (planned) return changesCluster(hook) ? hook : undefined;
  return { ...creating, action: "update", live };
}

async function runOne(hooking: Hooking, hook: Decision): Promise<Problem[]> {
  const decision = await asOfNow(hooking, hook);
  if (!decision) return [];
  hooking.onHook(hook);
  hooking.done.delete(keyOf(hook.ref));
  const refusals = await applyDecisions({ ...hooking, onApplied: () => undefined }, [decision]);
  const made = hooking.applied.get(keyOf(hook.ref));
  return refusals.length === 0 && made && isRun(hook.ref) ? hooking.awaitEnd(hook, made) : refusals;
}

function removalOf({ applied, stack }: Hooking, { ref, entry, live: planned }: Decision): Removal[] {
  const live = applied.get(keyOf(ref)) ?? planned;
  const spared = !live || !entry || reasonToSpare(live, entry, stack) || traitsOf(ref).stage === "definitions";
  return spared ? [] : [{ action: "delete", does: "delete", ref, entry, live }];
}

/**
 * Runs one side's hooks, one after the other, and stops at the first that fails. Those that ask to be deleted go only at
 * the end, since a Job may need the ServiceAccount of an earlier hook.
 */
export async function runHooks(hooking: Hooking, hooks: readonly Decision[], side: "pre" | "post"): Promise<Problem[]> {
  const spent: Removal[] = [];
  let problems: Problem[] = [];
  for (const hook of hooksInOrder(hooks, side)) {
    problems = await runOne(hooking, hook);
    const policy = hookOf(hook.manifest.object);
    if (problems.length > 0 ? policy?.deletedOnFailure : policy?.deletedOnSuccess)
      spent.push(...removalOf(hooking, hook));
    if (problems.length > 0) break;
  }
  return [...problems, ...(await prune({ ...hooking, teardown: false }, spent))];
}
