import { hasStatus } from "@/lib/kube/errors";
import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { hookOf, type HookSide } from "@/lib/manifests/hooks";
import { changesCluster } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { applyDecisions, type Applying } from "@/lib/stack/apply/apply";
import { prune, type Pruning } from "@/lib/stack/apply/prune";
import { attempt } from "@/lib/stack/plan/dry-run";
import { reasonNotToPrune } from "@/lib/stack/plan/guards";
import type { Decision, Removal } from "@/lib/stack/plan/step";
import { carriesId } from "@/lib/stack/stack";
import { hooksInOrder } from "./plan";

export interface Hooking extends Omit<Applying, "onApplied">, Pick<Pruning, "done"> {
  /** The deploy's ordinary objects, by key. A hook may have the name of one. */
  ordinary?: ReadonlyMap<string, Decision>;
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
  if (traitsOf(hook.ref).isRun) return hook.entry && { ...hook, action: "replace", live };
  if (planned && !applied.has(keyOf(hook.ref))) {
    if (changesCluster(hook)) return hook;
    if (!hook.entry || hook.differences) return undefined;
  }
  return { ...creating, action: "update", live };
}

async function runOne(hooking: Hooking, hook: Decision): Promise<Problem[]> {
  const decision = await asOfNow(hooking, hook);
  if (!decision) return [];
  hooking.onHook(hook);
  hooking.done.delete(keyOf(hook.ref));
  const refusals = await applyDecisions({ ...hooking, onApplied: () => undefined }, [decision]);
  const made = hooking.applied.get(keyOf(hook.ref));
  return refusals.length === 0 && made && traitsOf(hook.ref).isRun ? hooking.awaitEnd(hook, made) : refusals;
}

function removalOf({ applied, stack }: Hooking, { ref, entry, live: planned }: Decision): Removal[] {
  const live = applied.get(keyOf(ref)) ?? planned;
  const spared = !live || !entry || reasonNotToPrune(live, entry, stack) || traitsOf(ref).stage === "definitions";
  return spared ? [] : [{ action: "delete", does: "delete", ref, entry, live }];
}

/** Puts an ordinary object in the place of the hook that had its name. */
async function restore(hooking: Hooking, decision: Decision): Promise<Problem[]> {
  const { ref, body } = decision;
  const { error } = await attempt(hooking.cluster.apply(body, { dryRun: true }));
  const action = hasStatus(error, 422) && !traitsOf(ref).holdsData ? "replace" : "update";
  const live = hooking.applied.get(keyOf(ref));
  return applyDecisions({ ...hooking, onApplied: () => undefined }, [{ ...decision, action, live }]);
}

/** The hooks of one side of a deploy or a teardown, which may be run in several goes. */
export class HookRun {
  private readonly spent: Removal[] = [];
  private readonly displaced = new Set<Decision>();

  constructor(private readonly hooking: Hooking) {}

  /** Runs them one after the other, and stops at the first that fails. */
  async run(hooks: readonly Decision[]): Promise<Problem[]> {
    const { hooking } = this;
    for (const hook of hooks) {
      const key = keyOf(hook.ref);
      const before = hooking.applied.get(key);
      const problems = await runOne(hooking, hook);
      const policy = hookOf(hook.manifest.object);
      const twin = hooking.ordinary?.get(key);
      if (twin && hooking.applied.get(key) !== before) this.displaced.add(twin);
      if (!twin && (problems.length > 0 ? policy?.deletedOnFailure : policy?.deletedOnSuccess))
        this.spent.push(...removalOf(hooking, hook));
      if (problems.length > 0) return problems;
    }
    return [];
  }

  /** Hooks that ask to be deleted go only now, since a Job may need the ServiceAccount of an earlier one. */
  async end(): Promise<Problem[]> {
    const problems = await prune({ ...this.hooking, teardown: false }, this.spent);
    for (const twin of this.displaced) problems.push(...(await restore(this.hooking, twin)));
    return problems;
  }
}

export async function runHooks(hooking: Hooking, hooks: readonly Decision[], side: HookSide): Promise<Problem[]> {
  const run = new HookRun(hooking);
  return [...(await run.run(hooksInOrder(hooks, side))), ...(await run.end())];
}
