import type { Context } from "@/lib/operations/context";
import { UnfinishedMark } from "@/lib/operations/recover/mark";
import type { Journal } from "@/lib/operations/runner/journal";
import { traitsOf } from "@/lib/kube/kinds";
import { keyOf } from "@/lib/kube/object";
import { problemsOf } from "@/lib/model/error";
import { changesCluster, type ObjectRef } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { count } from "@/lib/model/text";
import type { RolloutPolicy } from "@/lib/rollout/tracked";
import { applyDecisions, type Applying } from "@/lib/stack/apply/apply";
import { enlist, prune } from "@/lib/stack/apply/prune";
import { inParallel } from "@/lib/stack/concurrency";
import { holdCopy, releaseCopies } from "@/lib/stack/copies/write";
import { wipe } from "@/lib/stack/reset/wipe";
import { wakeStack } from "@/lib/stack/sleep/sleep-stack";
import { isOwnNamespace } from "@/lib/stack/stack";
import type { Draft } from "./draft";
import { isPolicy } from "./policies";
import { Sequence } from "./sequence";
import type { Written } from "./written";

/** A hook may be of a kind that the same deploy defines, and obeys the project's policies. */
export function isPrerequisite({ target }: Draft, ref: ObjectRef): boolean {
  return isOwnNamespace(target.stack, ref) || isPolicy(target.stack, ref) || traitsOf(ref).stage === "definitions";
}

/** What is written first: the namespace, the definitions, the copies, and a reset's deletions. */
async function applyPrerequisites(applying: Applying, draft: Draft, journal: Journal): Promise<Problem[]> {
  const { decisions, removals, copies } = draft;
  const { cluster, stack, timeoutMs } = applying;
  const prerequisites = decisions.filter(({ ref, phases }) => !phases && isPrerequisite(draft, ref));
  const problems = await applyDecisions(applying, prerequisites);
  if (problems.length > 0) return problems;
  const steps = [...decisions, ...removals];
  await inParallel(copies.held, (copy) => holdCopy(cluster, stack, copy));
  if (steps.some(({ wipes }) => wipes)) journal.note("apply", "running", "Stopping everything and deleting its data");
  await wipe(cluster, steps, timeoutMs);
  return [];
}

/** Prunes what has left the manifests, and lets go of the copies that are no longer wanted. */
async function pruneAndRelease(
  { cluster }: Context,
  { target: { stack }, removals, copies }: Draft,
  done: Written["done"],
  journal: Journal,
): Promise<Problem[]> {
  const shown = removals.filter(changesCluster);
  if (shown.length > 0) journal.note("prune", "running", "Pruning");
  await enlist(cluster, stack, removals);
  const problems = await prune({ cluster, stack, teardown: false, done }, removals);
  await releaseCopies(cluster, stack, copies.released);
  const pruned = count(shown.filter(({ ref }) => done.has(keyOf(ref))).length, "object");
  if (shown.length > 0) journal.note("prune", problems.length > 0 ? "failed" : "done", `Pruned ${pruned}`);
  return problems;
}

/** Whether a recovery would have to run this deploy's hooks again, if they were cut short. A clone's never run. */
function runsInstallHooks({ hooksDue, decisions, rendered, target }: Draft): boolean {
  if (hooksDue !== "install" || rendered.cloned || target.record?.clone?.due) return false;
  return decisions.some(({ phases }) => phases?.length);
}

/** The first problems that one of these steps gives. Those after it are not taken. */
async function untilProblems(steps: (() => Promise<Problem[]>)[]): Promise<Problem[]> {
  for (const step of steps) {
    const problems = await step();
    if (problems.length > 0) return problems;
  }
  return [];
}

/** Applies, and prunes only if everything applied. It never throws: whatever stops it is a problem. */
export async function applyAndPrune(
  context: Context,
  draft: Draft,
  policy: RolloutPolicy,
  journal: Journal,
): Promise<Written> {
  const { cluster } = context;
  const { target, redactor } = draft;
  const decisions = draft.decisions.filter(({ phases }) => !phases);
  const { stack } = target;
  const written: Written = { applied: new Map(), done: new Map(), problems: [], awaited: [] };
  const changes = decisions.filter(changesCluster);
  const copies = draft.copies.steps.filter(({ action }) => action === "create" || action === "update").length;
  const total = changes.length + copies;
  let copied = 0;
  const progress = (): string => {
    if (total === 0) return "Nothing to apply";
    const applied = copied + changes.filter(({ ref }) => written.applied.has(keyOf(ref))).length;
    return `Applied ${applied < total ? `${applied} of ` : ""}${count(total, "change")}`;
  };
  const say = (detail: string): void => journal.note("apply", "running", detail);
  const applying = {
    cluster,
    stack,
    timeoutMs: policy.timeoutMs,
    applied: written.applied,
    onApplied: () => say(progress()),
  };
  const afterPrerequisites = draft.decisions.filter(({ ref, phases }) => phases ?? !isPrerequisite(draft, ref));
  const sequence = new Sequence(context, applying, afterPrerequisites, written, policy, say);
  const mark = new UnfinishedMark(cluster, draft, written.applied);
  const setMark = async (): Promise<void> => (runsInstallHooks(draft) ? mark.set("install") : undefined);
  const wake = async (): Promise<Problem[]> => {
    if (!(target.record?.sleep ?? target.leftover?.asleep) || written.woken) return [];
    const { objects, problems } = await wakeStack(cluster, stack);
    if (problems.length === 0) written.woken = objects;
    return problems;
  };
  const reported = async (steps: (() => Promise<Problem[]>)[]): Promise<Problem[]> => {
    const problems = await untilProblems(steps);
    if (problems.length > 0) problems.push(...(await sequence.runFailureHooks()));
    journal.note("apply", problems.length > 0 ? "failed" : "done", progress());
    return problems;
  };
  try {
    // If this fails, the new manifests may yet mend what the cluster refused to start.
    await wake();
    written.problems = await untilProblems([
      () =>
        reported([
          async () => {
            const problems = await applyPrerequisites(applying, draft, journal);
            if (problems.length === 0) copied = copies;
            await setMark();
            return problems;
          },
          async () => {
            const problems = await sequence.runPreHooks();
            await setMark();
            return problems;
          },
          () => sequence.applyWaves(setMark),
          wake,
        ]),
      () => pruneAndRelease(context, draft, written.done, journal),
      async () => (sequence.hasPostHooks ? reported([() => sequence.runPostHooks()]) : []),
    ]);
    if (written.problems.length === 0) await mark.clear();
  } catch (error) {
    journal.fail();
    written.problems = problemsOf(error);
  }
  return { ...written, problems: written.problems.map((problem) => redactor.problem(problem)) };
}
