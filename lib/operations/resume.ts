import type { Context } from "@/lib/operations/context";
import { planResumedDeploy } from "@/lib/operations/deploy/resume";
import { planResumedRun } from "@/lib/operations/jobs/run";
import { cancellationOf } from "@/lib/operations/runner/cancel";
import type { Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { closeOperation, withOperation } from "@/lib/operations/runner/record";
import { startOperation } from "@/lib/operations/runner/runner";
import type { Started } from "@/lib/operations/runner/started";
import { planSleep } from "@/lib/operations/sleep/sleep";
import { planWake } from "@/lib/operations/sleep/wake";
import { planTeardownOperation } from "@/lib/operations/teardown/teardown";
import { attemptOf, interruptionOf, writingOperation } from "@/lib/live/status";
import { problemsOf, refuse, toOffshootError } from "@/lib/model/error";
import { describeHold } from "@/lib/model/held";
import type { Operation } from "@/lib/model/operation";
import { count } from "@/lib/model/text";
import { planTest } from "@/lib/operations/tests/test";
import type { EnvironmentRecord, RecordHead } from "@/lib/store/record";
import { leftUnfinished } from "./records";

/** The limit for an operation that crashes each server that resumes it. */
const MOST_RESUMPTIONS = 3;

function planAgain(
  locked: Context,
  journal: Journal,
  record: EnvironmentRecord,
  operation: Operation,
): Planned | Promise<Planned | Started> {
  if (operation.type === "teardown") return planTeardownOperation(locked, journal, record.name, {}, true);
  if (operation.type === "wake") return planWake(journal, record, { scheduled: true });
  if (operation.type === "test") return planTest(locked, journal, record, true);
  if (operation.type === "run") return planResumedRun(locked, journal, record, operation);
  const { hold } = record;
  const held = hold && hold.since > operation.startedAt && describeHold({ hold }, locked.clock.now());
  if (held) throw leftUnfinished(operation, `it has since been ${held}`);
  return operation.type === "sleep"
    ? planSleep(journal, record, {})
    : planResumedDeploy(locked, journal, record, operation);
}

function notResumed(name: string): never {
  return refuse("conflict", "taken-over", `The operation on ${name} needs no resuming.`, "Nothing needs doing.");
}

/** Closes an operation that is not resumable. Otherwise it stores the attempt first, since planning may crash. */
async function takeUp(locked: Context, seen: RecordHead): Promise<[EnvironmentRecord, Operation]> {
  const record = await locked.store.read(seen.name);
  const operation = record && writingOperation(record);
  if (!record || !operation || attemptOf(record) !== attemptOf(seen)) notResumed(seen.name);
  const tries = operation.resumed ?? 0;
  const spent = leftUnfinished(operation, `servers have tried to finish it ${count(MOST_RESUMPTIONS, "time")}`);
  const problems = !record.resumption ? [interruptionOf(operation)] : tries >= MOST_RESUMPTIONS && problemsOf(spent);
  const closing = cancellationOf(record) ?? (problems && { outcome: "failed" as const, problems, failure: problems });
  if (closing) {
    await closeOperation(locked, record, closing);
    if (record.resumption && !cancellationOf(record)) throw spent;
    notResumed(seen.name);
  }
  const resumed = { ...operation, resumed: tries + 1 };
  const counted = await locked.store.update(seen.name, (current) =>
    attemptOf(current) === attemptOf(seen) ? withOperation(current, resumed) : undefined,
  );
  return counted && writingOperation(counted) ? [counted, resumed] : notResumed(seen.name);
}

/**
 * Carries on with the interrupted operation that was `seen`, under its own id. It rejects with `taken-over` if there is
 * nothing left to carry on. Any refusal but an outage also ends the operation as failed.
 */
export function beginResumption(context: Context, seen: RecordHead): Promise<Started> {
  let resumed: Operation | undefined;
  async function plan(locked: Context, journal: Journal): Promise<Planned | Started> {
    const [record, operation] = await takeUp(locked, seen);
    resumed = operation;
    try {
      return await planAgain(locked, journal, record, operation);
    } catch (error) {
      const problems = problemsOf(error);
      const mayPass = locked.signal.aborted || toOffshootError(error).class === "unavailable";
      if (!mayPass) await closeOperation(locked, record, { outcome: "failed", problems, failure: problems });
      throw error;
    }
  }
  return startOperation(context, { environment: seen.name, plan }, { resumed: () => resumed });
}
