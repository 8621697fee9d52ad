import { projectIn } from "@/lib/config/by-cluster";
import type { Context } from "@/lib/operations/context";
import { confinementOf } from "@/lib/operations/deploy/confinement";
import { gateRulesOf } from "@/lib/operations/deploy/gate";
import { withGate } from "@/lib/stack/gate/rules";
import { hookingFor } from "@/lib/operations/deploy/hooks";
import { fromStored } from "@/lib/operations/deploy/stored-manifest";
import type { Journal } from "@/lib/operations/runner/journal";
import { traitsOf } from "@/lib/kube/kinds";
import { keyOf } from "@/lib/kube/object";
import type { Plan } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import type { Pruning } from "@/lib/stack/apply/prune";
import { waitUntil } from "@/lib/stack/apply/wait";
import { confine } from "@/lib/stack/confine/confine";
import type { Confinement } from "@/lib/stack/confine/confinement";
import { deleteHooks, hooksInOrder, isHookManifest } from "@/lib/stack/hooks/plan";
import { runHooks } from "@/lib/stack/hooks/run";
import { planStackRemoval } from "@/lib/stack/plan/plan-stack";
import type { Decision, Removal } from "@/lib/stack/plan/step";
import type { Redactor } from "@/lib/stack/redactor";
import { findRemains } from "@/lib/stack/remains";
import { wakeStack } from "@/lib/stack/sleep/sleep-stack";
import { isOwnNamespace, type Stack } from "@/lib/stack/stack";
import type { EnvironmentRecord } from "@/lib/store/record";

export interface TeardownDraft {
  plan: Plan;
  record: EnvironmentRecord;
  stack: Stack;
  /** Without those of the hooks' own objects, which go last. */
  removals: Removal[];
  hooks: Decision[];
  redactor: Redactor;
}

/** A hook may have been stored under a wider `allow` than today's. */
function hookConfinement(context: Context, record: EnvironmentRecord, stack: Stack): Confinement | undefined {
  const { project: projectName, branch } = record;
  if (projectName === null) return undefined;
  const { projects, clusterName } = context;
  const project = projectIn(projects.settings, projects.find(projectName), clusterName);
  return confinementOf(context, { stack, projectName, branch, project });
}

/** Whether a teardown only releases objects. Delete hooks are skipped then, since they could drop live data. */
export function letsGoOfAll(removals: Removal[]): boolean {
  const rest = removals.filter(({ live }) => !isHookManifest({ object: live }));
  return rest.some(({ does }) => does === "release") && rest.every(({ action }) => action !== "delete");
}

/** The delete hooks that have yet to succeed. A revision that cannot be read must not stop a teardown. */
export async function dueDeleteHooks(
  context: Context,
  record: EnvironmentRecord,
  stack: Stack,
): Promise<{ hooks: Decision[]; skipped: Problem[] }> {
  const { intent, hooksDue } = record;
  if (intent === "deleted" || (intent === "deleting" && !hooksDue?.endsWith("delete")))
    return { hooks: [], skipped: [] };
  const revision = await context.store.revisions.read(record).catch(() => undefined);
  const all = revision?.manifests.map(fromStored) ?? [];
  const due = deleteHooks(stack, all).map(({ manifest }) => manifest);
  const { manifests, blockers } = confine(due, hookConfinement(context, record, stack), all);
  const skipped = blockers.map((found) => ({ ...found, message: `${found.message} This hook is not run.` }));
  const gate = gateRulesOf(context, { previous: revision }, false);
  const hooks = deleteHooks(stack, manifests).map((hook) => ({ ...hook, body: withGate(hook.body, gate) }));
  if (hooksDue !== "post-delete") return { hooks, skipped };
  return { hooks: hooksInOrder(hooks, "post").map((hook) => ({ ...hook, phases: ["post-delete"] })), skipped };
}

/** The stack with only these steps' objects in its inventory. */
function narrowedTo(stack: Stack, steps: (Decision | Removal)[]): Stack {
  const entries = steps.flatMap(({ entry }) => entry ?? []);
  return { ...stack, inventory: new Map(entries.map((entry) => [keyOf(entry), entry])) };
}

/**
 * Runs a teardown's hooks around `remove`. A hook that fails stops the teardown once. On the next try, and for an
 * environment that never was installed, the teardown `insists` and only warns, so that no hook can keep one for good.
 */
export async function removeBetweenHooks(
  locked: Context,
  { plan, record, stack, removals, hooks, redactor }: TeardownDraft,
  {
    done,
    timeoutMs,
    journal,
    insists,
  }: Pick<Pruning, "done"> & { timeoutMs: number; journal: Journal; insists: boolean },
  remove: (removals: Removal[], last: boolean) => Promise<Problem[]>,
): Promise<Problem[]> {
  if (hooks.length === 0) return remove(removals, true);
  const { cluster, store } = locked;
  const policy = { ...record.rollout.policy, timeoutMs, waitForImageMs: 0 };
  const hooking = hookingFor(locked, { stack, applied: new Map(), done }, policy, (detail) =>
    journal.note("prune", "running", detail),
  );
  const run = async (side: "pre" | "post"): Promise<Problem[]> => {
    const problems = (await runHooks(hooking, hooks, side)).map((cause) => redactor.problem(cause));
    if (problems.length > 0 && !insists) {
      const next = "Or tear it down again: the hook is tried once more, and the teardown goes on whatever comes of it.";
      return problems.map((cause) => ({ ...cause, fix: `${cause.fix} ${next}` }));
    }
    plan.warnings.push(...problems);
    await store.update(stack.name, (current) => ({ ...current, hooksDue: side === "pre" ? "post-delete" : undefined }));
    return [];
  };

  // A hook that runs first may need the database.
  if (record.sleep && hooksInOrder(hooks, "pre").length > 0) await wakeStack(cluster, stack);
  let problems = await run("pre");
  if (problems.length > 0) return problems;
  // Hooks that run last need the namespace, so its contents are deleted one by one.
  const early = hooksInOrder(hooks, "post").length > 0 ? removals.filter(({ ref }) => !isOwnNamespace(stack, ref)) : [];
  if (early.length > 0) {
    problems = await remove(early, false);
    if (problems.length > 0) return problems;
    const stopping = early.filter(({ ref }) => done.get(keyOf(ref)) === "deleted" && traitsOf(ref).podTemplate);
    const workloads = narrowedTo(stack, stopping);
    await waitUntil(cluster, timeoutMs, async () => (await findRemains(cluster, workloads)).length === 0);
  }
  problems = await run("post");
  if (problems.length > 0) return problems;
  const leftovers = await planStackRemoval(cluster, narrowedTo(stack, hooks));
  return remove([...removals.filter((removal) => !early.includes(removal)), ...leftovers], true);
}
