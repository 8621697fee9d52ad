import { undoCopies } from "@/lib/operations/clone/restore";
import type { Context } from "@/lib/operations/context";
import { noSuchEnvironment } from "@/lib/operations/records";
import { attemptOf } from "@/lib/live/status";
import type { Operation, Outcome } from "@/lib/model/operation";
import type { Problem } from "@/lib/model/problem";
import { timestamp } from "@/lib/model/service";
import { isJobRun, isWriting } from "@/lib/model/writing";
import type { EnvironmentRecord, RecordHead, Resumption } from "@/lib/store/record";
import { withTestOutcome } from "@/lib/store/tests";
import { checkRecord } from "./guard";
import { closed, fewProblems, interruption } from "./journal";

const OPERATIONS_KEPT = 10;

type Change = (record: EnvironmentRecord) => EnvironmentRecord;

/** Puts an operation's new state into the record, and its outcome beside its revision. */
export function withOperation(record: EnvironmentRecord, operation: Operation): EnvironmentRecord {
  const operations = record.operations.map((other) => (other.id === operation.id ? operation : other));
  const { revision = 0, outcome } = operation;
  // A deploy that changed nothing shares its revision with an earlier one, and replaces its outcome only with a verdict.
  const tells =
    revision in record.outcomes && (record.outcomes[revision] === "running" || /ready|failed/.test(outcome));
  const outcomes = tells ? { ...record.outcomes, [revision]: outcome } : record.outcomes;
  const resumption = isWriting(operation) ? record.resumption : undefined;
  const isRun = operation.type === "test" && record.tests?.outcome === "running";
  const tests = isRun ? record.tests && withTestOutcome(record.tests, operation) : record.tests;
  return { ...record, operations, outcomes, resumption, tests, waitingFor: undefined };
}

/** A test or a run that fails, or is cut off, leaves the environment as it was. */
export function withFailure(record: EnvironmentRecord, operation: Operation, failure: Problem[]): EnvironmentRecord {
  return isJobRun(operation) ? record : { ...record, failure: fewProblems(failure) };
}

/** How an operation ends that is still open when the next one has the Lease. One that is still writing has died. */
export function overtaken(old: Operation, endedAt: string): Operation {
  const finished = { ...old, steps: old.steps.filter(({ state }) => state !== "running") };
  return isWriting(old)
    ? closed(finished, "failed", [interruption], endedAt)
    : closed(finished, "superseded", [], endedAt);
}

/**
 * Only what a server began is finished by one. A command line that dies may have been cancelled, a reset that is
 * taken up later could delete new data, and a clone would stop its source when nobody expects it.
 */
export function isResumable({ served }: Context, { type }: Operation): boolean {
  return served && type !== "reset" && type !== "clone";
}

/** Adds a new operation, and closes those before it. The caller holds the Lease. */
export function withNewOperation(
  context: Context,
  record: EnvironmentRecord,
  operation: Operation,
  resumption: Resumption = {},
): EnvironmentRecord {
  const before = record.operations
    .filter(({ outcome }) => outcome === "running")
    .map((old) => overtaken(old, operation.startedAt))
    .reduce(withOperation, record);
  return {
    ...before,
    // A run that this one overtakes is not the one that its own intent has begun.
    tests: operation.type === "test" ? record.tests : before.tests,
    jobRun: isJobRun(operation) ? record.jobRun : undefined,
    resumption: isResumable(context, operation) ? resumption : undefined,
    cancellation: undefined,
    operations: [operation, ...before.operations].slice(0, OPERATIONS_KEPT),
  };
}

/** Stores what an operation is about to do. Its preconditions and guard see the very version of the record that this replaces. */
export async function storeIntent(
  locked: Context,
  operation: Operation,
  intent: Change,
  resumption?: Resumption,
): Promise<EnvironmentRecord> {
  const record = await locked.store.update(operation.environment, (current) => {
    if (operation.resumed || current.operations[0]?.id === operation.id) return intent(current);
    checkRecord(locked, current.name, current);
    return withNewOperation(locked, intent(current), operation, resumption);
  });
  if (!record) throw noSuchEnvironment(operation.environment);
  // If this fails it stays in the records, for the next operation or a controller.
  if (operation.type !== "clone") await undoCopies(locked, record).catch(() => undefined);
  return record;
}

/**
 * Stores an operation's new state and whatever else `change` does, also after an interruption. Nothing is written if a
 * newer operation or a cancellation has closed it.
 */
export async function storeOperation({ store, signal }: Context, operation: Operation, change?: Change): Promise<void> {
  await (signal.aborted ? store.briefly() : store).update(operation.environment, (record) => {
    const [newest] = record.operations;
    if (newest?.id !== operation.id || record.intent === "deleted") return undefined;
    if (newest.outcome === "failed" && record.cancellation?.operation === newest.id) return undefined;
    return withOperation(change?.(record) ?? record, operation);
  });
}

export interface Closing {
  outcome: Outcome;
  problems: Problem[];
  /** Set if the live objects cannot tell why the environment has failed. */
  failure?: Problem[];
}

/** Closes the newest operation for a process that is gone, unless it has got any further since it was `seen`. */
export async function closeOperation(context: Context, seen: RecordHead, closing: Closing): Promise<void> {
  const [known] = seen.operations;
  await context.store.update(seen.name, (record) => {
    const [operation] = record.operations;
    if (!known || operation?.id !== known.id || operation.outcome !== known.outcome) return undefined;
    if (attemptOf(record) !== attemptOf(seen)) return undefined;
    const { outcome, problems, failure = record.failure } = closing;
    const ended = closed(operation, outcome, problems, timestamp(context.clock));
    return withOperation(withFailure(record, operation, failure), ended);
  });
}
