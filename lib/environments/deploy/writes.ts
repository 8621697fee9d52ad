import type { Context } from "@/lib/environments/context";
import { fewProblems, type Journal } from "@/lib/environments/operation/journal";
import { withWoken } from "@/lib/environments/sleep/woken";
import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { numberAt } from "@/lib/kube/path";
import { problemsOf } from "@/lib/model/error";
import { changesCluster, type ObjectRef } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { count } from "@/lib/model/text";
import type { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";
import { applyDecisions, type Applying } from "@/lib/stack/apply/apply";
import { enlist, prune, type Pruning } from "@/lib/stack/apply/prune";
import { inParallel } from "@/lib/stack/concurrency";
import { holdCopy, releaseCopies } from "@/lib/stack/copies/write";
import { hooksInOrder } from "@/lib/stack/hooks/plan";
import { runHooks } from "@/lib/stack/hooks/run";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { datedBy } from "@/lib/stack/plan/claims";
import { runChecksum } from "@/lib/stack/plan/jobs";
import type { Decision } from "@/lib/stack/plan/step";
import { wipe } from "@/lib/stack/reset/wipe";
import { wakeStack } from "@/lib/stack/sleep/sleep-stack";
import { isOwnNamespace } from "@/lib/stack/stack";
import type { EnvironmentRecord } from "@/lib/store/record";
import { hookingFor } from "./hooks";
import type { Draft } from "./plan";
import { isPolicy } from "./policies";
import { toStored } from "./source";

/** What a deploy's writes came to. */
export interface Written {
  applied: Map<string, KubeObject>;
  done: Pruning["done"];
  problems: Problem[];
  /** Set once a sleeping environment is wholly awake. */
  woken?: KubeObject[];
}

/** A hook may be of a kind that the same deploy defines, and obeys the project's policies. */
function isGround({ target }: Draft, ref: ObjectRef): boolean {
  return isOwnNamespace(target.stack, ref) || isPolicy(target.stack, ref) || traitsOf(ref).stage === "definitions";
}

/** What comes before all else: the namespace, the definitions, the copies, and a reset's deletions. */
async function layGround(applying: Applying, draft: Draft, journal: Journal): Promise<Problem[]> {
  const { decisions, removals, copies } = draft;
  const { cluster, stack, timeoutMs } = applying;
  const problems = await applyDecisions(
    applying,
    decisions.filter(({ ref, phases }) => !phases && isGround(draft, ref)),
  );
  if (problems.length > 0) return problems;
  const steps = [...decisions, ...removals];
  await inParallel(copies.held, (copy) => holdCopy(cluster, stack, copy));
  if (steps.some(({ wipes }) => wipes)) journal.note("apply", "running", "Stopping everything and deleting its data");
  await wipe(cluster, steps, timeoutMs);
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
  const { target, removals, redactor } = draft;
  const decisions = draft.decisions.filter(({ phases }) => !phases);
  const { stack } = target;
  const written: Written = { applied: new Map(), done: new Map(), problems: [] };
  const total = decisions.filter((decision) => changesCluster(decision) || !isOwnNamespace(stack, decision.ref)).length;
  const progress = (verb: string): string =>
    `${verb} ${decisions.filter(({ ref }) => written.applied.has(keyOf(ref))).length} of ${count(total, "object")}`;
  try {
    const onApplied = (): void => journal.note("apply", "running", progress("Applied"));
    const applying = { cluster, stack, timeoutMs: policy.timeoutMs, applied: written.applied, onApplied };
    const hooks = (side: "pre" | "post", beside?: Tracked[]): Promise<Problem[]> => {
      const say = (detail: string): void => journal.note("apply", "running", detail);
      return runHooks(hookingFor(context, { stack, ...written }, policy, say, beside), draft.decisions, side);
    };
    const waking = target.record?.sleep && (await wakeStack(cluster, stack));
    if (waking?.problems.length === 0) written.woken = waking.objects;
    written.problems = await layGround(applying, draft, journal);
    const rest = decisions.filter(({ ref }) => !isGround(draft, ref));
    if (written.problems.length === 0) written.problems = await hooks("pre");
    if (written.problems.length === 0) written.problems = await applyDecisions(applying, rest);
    if (waking && !written.woken && written.problems.length === 0) {
      // The new manifests may have mended what the cluster refused to start.
      const { objects, problems } = await wakeStack(cluster, stack);
      Object.assign(written, problems.length > 0 ? { problems } : { woken: objects });
    }
    journal.note("apply", written.problems.length > 0 ? "failed" : "done", progress("Applied"));

    if (written.problems.length === 0) {
      const shown = removals.some(changesCluster);
      if (shown) journal.note("prune", "running", "Pruning");
      await enlist(cluster, stack, removals);
      written.problems = await prune({ cluster, stack, teardown: false, done: written.done }, removals);
      await releaseCopies(cluster, stack, draft.copies.released);
      const pruned = removals.filter((removal) => changesCluster(removal) && written.done.has(keyOf(removal.ref)));
      if (shown)
        journal.note(
          "prune",
          written.problems.length > 0 ? "failed" : "done",
          `Pruned ${count(pruned.length, "object")}`,
        );
    }

    if (written.problems.length === 0 && hooksInOrder(draft.decisions, "post").length > 0) {
      const started = decisions.flatMap((decision) =>
        trackedFor(decision, written.applied.get(keyOf(decision.ref)), []),
      );
      written.problems = await hooks("post", started);
      journal.note("apply", written.problems.length > 0 ? "failed" : "done", progress("Applied"));
    }
  } catch (error) {
    journal.fail();
    written.problems = problemsOf(error);
  }
  return { ...written, problems: written.problems.map((problem) => redactor.problem(problem)) };
}

function trackedFor(decision: Decision, applied: KubeObject | undefined, earlier: Tracked[]): Tracked[] {
  const { ref, entry, manifest, body, live } = decision;
  const object = applied ?? (changesCluster(decision) ? undefined : live);
  const uid = object?.metadata.uid ?? (decision.finished && entry?.uid);
  if (!uid || !entry || entry.patch || decision.phases || !traitsOf(ref).readiness) return [];
  const { file, line, lines } = toStored(manifest);
  const finished = decision.finished ?? earlier.find((tracked) => tracked.uid === uid)?.finished;
  const expires = numberAt(body, ["spec", "ttlSecondsAfterFinished"]) !== undefined || undefined;
  return [{ ...ref, uid, generation: object?.metadata.generation, file, line, lines, finished, expires }];
}

function entered(
  entry: InventoryEntry,
  decision: Decision | undefined,
  applied: KubeObject | undefined,
  key: string,
): InventoryEntry {
  // An interrupted deploy may have made a Job and not come to record its run.
  const found = decision?.action === "unchanged" && !decision.phases && traitsOf(entry).runsOnce;
  const object = applied ?? (found ? decision.live : undefined);
  if (!object || !decision) return entry;
  const { uid, creationTimestamp: startedAt = "" } = object.metadata;
  const run = traitsOf(entry).runsOnce ? { checksum: runChecksum(key, decision.body), startedAt } : undefined;
  return datedBy({ ...entry, uid, run }, object);
}

/** The record once the writes have ended: new UIDs in the inventory, what was pruned out of it, and what to wait for. */
export function withWritten(
  record: EnvironmentRecord,
  draft: Draft,
  { applied, done, problems, woken }: Written,
): EnvironmentRecord {
  const decisions = new Map(draft.decisions.map((decision) => [keyOf(decision.ref), decision]));
  // An object that a finalizer holds stays in the inventory, so that a teardown still waits for it.
  const lingering = new Set(
    draft.removals.filter(({ live }) => live.metadata.finalizers?.length).map(({ ref }) => keyOf(ref)),
  );
  const inventory = record.inventory
    .filter((entry) => !done.has(keyOf(entry)) || (done.get(keyOf(entry)) === "deleted" && lingering.has(keyOf(entry))))
    .map((entry) => entered(entry, decisions.get(keyOf(entry)), applied.get(keyOf(entry)), draft.key));
  const tracked = draft.decisions.flatMap((decision) =>
    trackedFor(decision, applied.get(keyOf(decision.ref)), record.rollout.tracked),
  );
  const copies = problems.length > 0 ? record.copies : draft.copies.held;
  const next = {
    ...record,
    inventory,
    copies,
    hooksDue: problems.length > 0 ? record.hooksDue : undefined,
    failure: fewProblems(problems),
    rollout: { ...record.rollout, tracked },
  };
  return woken ? withWoken(next, woken) : next;
}
