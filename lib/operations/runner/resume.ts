import type { Context } from "@/lib/operations/context";
import { refuseUnlessClear } from "@/lib/operations/deploy/consent";
import { deployStages } from "@/lib/operations/deploy/deploy";
import { patchesOf, pendingWrites } from "@/lib/operations/deploy/intent";
import { draftDeploy, type Draft } from "@/lib/operations/deploy/plan";
import { noSuchEnvironment } from "@/lib/operations/records";
import { teardownStages } from "@/lib/operations/teardown/teardown";
import { keyOf } from "@/lib/kube/object";
import { attemptOf, writingOperation } from "@/lib/live/status";
import { OffshootError, problemsOf, toOffshootError } from "@/lib/model/error";
import { describeHold } from "@/lib/model/held";
import type { Operation } from "@/lib/model/operation";
import { objectLabel } from "@/lib/model/plan";
import { count } from "@/lib/model/text";
import { isSameJson } from "@/lib/store/document";
import type { EnvironmentRecord, RecordHead } from "@/lib/store/record";
import { fewProblems, Journal, storeOperation, withOperation } from "./journal";
import { startLocked, type Stages, type Started } from "./started";

/** An operation that brings down each server that touches it must not go round for ever. */
const MOST_RESUMPTIONS = 3;

function leftUnfinished({ type, actor }: Operation, because: string): OffshootError {
  return new OffshootError({
    class: "conflict",
    code: "not-resumed",
    message: `The ${type} by ${actor} was interrupted and is left unfinished, because ${because}.`,
    fix: "Do the same again; it carries on from what is there.",
  });
}

/** `--adopt-selector` needs no consent for each object, so the inventory says which ones were meant. */
function refuseNewcomers({ decisions, removals, target }: Draft, operation: Operation): void {
  const taken = [...decisions, ...removals].filter(({ action }) => action === "adopt" || action === "delete");
  const newcomer = taken.find(({ ref, live }) => {
    const entry = target.stack.inventory.get(keyOf(ref));
    return !entry || (entry.uid !== undefined && entry.uid !== live?.metadata.uid);
  });
  if (newcomer) throw leftUnfinished(operation, `its plan did not have the ${objectLabel(newcomer.ref)} of today`);
}

/** Plans the stored revision again, and never the branch, which may have moved on. */
async function resumeDeploy(
  context: Context,
  locked: Context,
  { name, revision, resumption, hold }: EnvironmentRecord,
  operation: Operation,
): Promise<Stages> {
  const held = hold && hold.since > operation.startedAt && describeHold({ hold }, context.clock.now());
  if (held) throw leftUnfinished(operation, `it has since been ${held}`);
  const journal = new Journal(context, name);
  const draft = await draftDeploy(locked, { name, revision, options: resumption?.options }, journal, { resumes: true });
  refuseUnlessClear(draft.plan, undefined);
  refuseNewcomers(draft, operation);

  journal.note("apply", "running", "Applying");
  const { record: before, previous } = draft.target;
  const patches = patchesOf(draft);
  if (before && previous && !isSameJson(patches, previous.patches))
    await locked.store.writeRevision(before, { ...previous, patches });
  const record = await locked.store.update(name, (current) => ({
    ...current,
    ...pendingWrites(draft),
    rollout: { ...current.rollout, startedAt: journal.time() },
  }));
  if (!record) throw noSuchEnvironment(name);
  return deployStages(context, locked, { draft, journal, record, operation });
}

/** The try is counted before anything else is done, since planning may be what ends the process. */
async function countTry({ store }: Context, seen: RecordHead): Promise<EnvironmentRecord | undefined> {
  let counted = false;
  const record = await store.update(seen.name, (current) => {
    const operation = writingOperation(current);
    counted = current.resumption !== undefined && attemptOf(current) === attemptOf(seen);
    return operation && counted
      ? withOperation(current, { ...operation, resumed: (operation.resumed ?? 0) + 1 })
      : undefined;
  });
  return counted ? record : undefined;
}

async function giveUp(locked: Context, operation: Operation, error: unknown): Promise<void> {
  const problems = fewProblems(problemsOf(error));
  const steps = operation.steps.map((step) =>
    step.state === "running" ? { ...step, state: "failed" as const } : step,
  );
  const endedAt = new Date(locked.clock.now()).toISOString();
  const failed: Operation = { ...operation, steps, outcome: "failed", problems, endedAt };
  await storeOperation(locked, failed, (record) => ({ ...record, failure: problems }));
}

/**
 * Carries on with the interrupted operation that was `seen`, under its own id. It rejects with `taken-over` if somebody
 * else got there first. Any refusal but an outage also ends the operation as failed.
 */
export function beginResumption(context: Context, seen: RecordHead): Promise<Started> {
  const { name } = seen;
  return startLocked(context, name, async (locked) => {
    const record = await countTry(locked, seen);
    const operation = record && writingOperation(record);
    if (!record || !operation) {
      const message = `Another process has taken over ${name}.`;
      throw new OffshootError({ class: "conflict", code: "taken-over", message, fix: "Nothing needs doing." });
    }
    const isSpent = (operation.resumed ?? 0) > MOST_RESUMPTIONS;
    try {
      if (isSpent)
        throw leftUnfinished(operation, `servers have tried to finish it ${count(MOST_RESUMPTIONS, "time")}`);
      return await (operation.type === "teardown"
        ? teardownStages(context, locked, name, {}, operation)
        : resumeDeploy(context, locked, record, operation));
    } catch (error) {
      const mayPass = locked.signal.aborted || toOffshootError(error).class === "unavailable";
      if (!mayPass) await giveUp(locked, isSpent ? { ...operation, resumed: MOST_RESUMPTIONS } : operation, error);
      throw error;
    }
  });
}
