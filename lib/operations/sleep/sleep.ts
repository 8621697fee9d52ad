import type { Context } from "@/lib/operations/context";
import { fewProblems, interruption, Journal, storeOperation, withNewOperation } from "@/lib/operations/runner/journal";
import { startLocked, type Started } from "@/lib/operations/runner/started";
import { noSuchEnvironment, requireStanding } from "@/lib/operations/records";
import { stackOf } from "@/lib/operations/target";
import { problemsOf } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import type { Problem } from "@/lib/model/problem";
import type { Result, SleepRequest } from "@/lib/model/request";
import type { SleepCause } from "@/lib/model/sleep";
import { count } from "@/lib/model/text";
import { isWriting } from "@/lib/model/writing";
import { sleepStack, type SwitchedStack } from "@/lib/stack/sleep/sleep-stack";
import type { Stack } from "@/lib/stack/stack";
import type { EnvironmentRecord } from "@/lib/store/record";

/** Why the last deploy failed. Sleeping and waking mend nothing, so it is shown again afterwards. */
export function deployFailure({ operations: [last], sleep, failure }: EnvironmentRecord): Problem[] {
  if (sleep && (last?.type === "sleep" || last?.type === "wake")) return sleep.failure;
  return last && isWriting(last) ? [interruption] : failure;
}

/** Never throws: whatever stops it is a problem. */
export async function switchStack(
  { cluster, store }: Context,
  record: EnvironmentRecord,
  change: (cluster: Context["cluster"], stack: Stack) => Promise<SwitchedStack>,
): Promise<SwitchedStack> {
  try {
    const redactor = await store.redactor(record);
    const { objects, warnings, problems } = await change(cluster, stackOf(record, store.namespace));
    const redacted = (found: Problem): Problem => redactor.problem(found);
    return { objects, warnings: warnings.map(redacted), problems: problems.map(redacted) };
  } catch (error) {
    return { objects: [], warnings: [], problems: problemsOf(error) };
  }
}

export function resultOf(record: EnvironmentRecord, operation: Operation, status: Result["status"]): Result {
  const { name: environment, namespace, project, branch, commit, revision, url } = record;
  return {
    ...{ environment, namespace, project, branch, commit, previousCommit: commit, launch: false, digest: "" },
    ...{ summary: [], changes: [], warnings: [], blockers: [] },
    ...{ status: operation.outcome === "failed" ? "failed" : status, revision, url },
    ...{ problems: operation.problems, operation },
  };
}

async function write(locked: Context, journal: Journal, record: EnvironmentRecord, begun: Operation): Promise<Result> {
  const { objects, warnings, problems } = await switchStack(locked, record, sleepStack);
  const failed = problems.length > 0;
  journal.note("apply", failed ? "failed" : "done", `Stopped ${count(objects.length, "workload")}`);
  const ended = journal.advance(begun, failed ? "failed" : "sleeping", problems);
  const operation = await storeOperation(locked, ended, (current) => ({
    ...current,
    failure: fewProblems(problems),
    sleep: current.sleep && { ...current.sleep, warnings: fewProblems(warnings) },
  })).then(
    () => ended,
    (error: unknown) => journal.advance(begun, "failed", [...problems, ...problemsOf(error)]),
  );
  return { ...resultOf(record, operation, "sleeping"), warnings };
}

/** One that sleeps already is gone through again, which finishes an interrupted sleep, and takes the new cause. */
export async function beginSleep(
  context: Context,
  name: string,
  { reason }: SleepRequest = {},
  cause: SleepCause = "person",
): Promise<Started> {
  await requireStanding(context, name);
  return startLocked(context, name, async (locked) => {
    await requireStanding(locked, name);
    const journal = new Journal(context, name);
    journal.note("apply", "running", "Going to sleep");
    const operation = journal.open({ type: "sleep", consents: [], reason });
    const record = await locked.store.update(name, (current) => {
      const sleep = { since: journal.time(), cause, by: context.actor.name, failure: deployFailure(current) };
      return withNewOperation({ ...current, intent: "sleeping", sleep, failure: [] }, operation);
    });
    if (!record) throw noSuchEnvironment(name);
    context.report({ type: "plan", plan: resultOf(record, operation, "sleeping") });
    return {
      operation,
      write: () => write(locked, journal, record, operation),
      follow: (written) => Promise.resolve(written),
    };
  });
}
