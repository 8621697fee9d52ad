import { restoreAbandoned } from "@/lib/operations/clone/restore";
import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { requireRecord, noSuchEnvironment } from "@/lib/operations/records";
import { refuse } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import { problem, type Problem } from "@/lib/model/problem";
import { delay } from "@/lib/model/waiting";
import { isCancellable, isWriting } from "@/lib/model/writing";
import { waitUntil } from "@/lib/stack/apply/wait";
import type { RecordHead, EnvironmentRecord } from "@/lib/store/record";
import { originOf } from "@/lib/model/names";
import { checkEnvironmentName } from "@/lib/sources/names";
import { checkRecord } from "./guard";
import { closeOperation, type Closing } from "./record";

/** How often a record is polled: in a server's index, and in the cluster. */
const POLL_MS = { indexed: 100, direct: 1000 };
/** Longer than the Lease of a dead process lasts. */
const STOP_MS = 30_000;

/** How the newest operation is to end, if somebody has asked it to stop. */
export function cancellationOf({ cancellation, clone, operations: [operation] }: RecordHead): Closing | undefined {
  if (!operation || cancellation?.operation !== operation.id) return undefined;
  const { type, actor } = operation;
  const again =
    type === "teardown"
      ? "Tear it down again"
      : `${clone?.due === "copy" && !clone.automatic ? "Clone" : "Deploy"} again, or tear it down`;
  const stopped = (code: string, how: string): Problem[] => [
    problem({
      code,
      message: `The ${type} by ${actor} ${how}.`,
      fix:
        type === "test"
          ? "Run the tests again."
          : `What it had done stays. ${type === "run" ? "Run it again" : again}.`,
    }),
  ];
  if (cancellation.preempted) {
    const failure = stopped("gave-way", `waited for an image, and gave way to an operation by ${cancellation.by}`);
    return { outcome: "superseded", problems: [], failure };
  }
  const problems = stopped("cancelled", `was cancelled by ${cancellation.by}`);
  return { outcome: "failed", problems, failure: problems };
}

/** Polls an environment's record, until `signal` aborts. A read that fails is left out. */
export async function* pollRecord(context: Context, name: string, signal: AbortSignal): AsyncGenerator<RecordHead> {
  const { index } = context;
  const store = context.store.until(signal);
  for (;;) {
    await delay(index ? POLL_MS.indexed : POLL_MS.direct, signal);
    if (signal.aborted) return;
    const head = index ? index.view(name)?.head : await store.read(name).catch(() => undefined);
    if (head && !signal.aborted) yield head;
  }
}

/** Whether the newest operation is a test or waits for an image, and nobody has asked it to stop yet. */
export function givesWay({ waitingFor, cancellation, operations: [newest] }: RecordHead): boolean {
  return !cancellation && (waitingFor !== undefined || (newest?.type === "test" && isWriting(newest)));
}

/** Asks the operation that was `seen` to give way, if it still does. */
export async function preempt({ store, actor }: Context, seen: RecordHead): Promise<void> {
  const operation = seen.operations[0]?.id;
  await store.update(seen.name, (record) =>
    operation && record.operations[0]?.id === operation && givesWay(record)
      ? { ...record, cancellation: { operation, by: actor.name, preempted: true } }
      : undefined,
  );
}

function nothingToCancel(name: string, message = `${name} has no running operation that can be cancelled.`): never {
  return refuse("conflict", "nothing-to-cancel", message, `\`offshoot status ${name}\` shows where it stands.`);
}

/** The record and its running operation. An operation is in no record while it is queued or being planned. */
async function findCancellable(context: Context, name: string): Promise<[EnvironmentRecord, Operation]> {
  if (originOf(name) !== "managed")
    nothingToCancel(name, `${name} is unmanaged. Its teardown sends all deletions at once, and cannot be cancelled.`);
  checkEnvironmentName(name);
  const isLocked = await context.store.isLocked(name);
  const record = await context.store.read(name);
  checkRecord(context, name, record);
  const [newest] = record?.operations ?? [];
  if (record && newest && isCancellable(newest)) return [record, newest];
  if (record?.copying) {
    const { to } = record.copying;
    refuse(
      "conflict",
      "nothing-to-cancel",
      `${name} is being cloned to ${to}.`,
      `Cancel that with \`offshoot cancel ${to}\`.`,
    );
  }
  if (isLocked) {
    const message = `No operation has begun to change ${name}. One that is queued or being planned cannot be cancelled yet.`;
    refuse("conflict", "nothing-to-cancel", message, "Cancel again once its plan is accepted.");
  }
  if (!record) throw noSuchEnvironment(name);
  const isTooLate = record.intent === "deleting" && newest?.outcome !== "failed";
  const tooLate = `The teardown of ${name} has asked for all its deletions, and the cluster cannot take them back.`;
  return nothingToCancel(name, isTooLate ? tooLate : undefined);
}

/**
 * Stops an environment's running operation, whichever process has it, and gives it as it ended. The request goes
 * through the record. An operation that is writing stops itself; any other is closed here.
 */
export async function cancelOperation(context: Context, name: string): Promise<Operation> {
  const { cluster, store, actor } = context;
  const [found, running] = await findCancellable(context, name);
  const { id } = running;
  let record = found;
  await store.update(name, (current) =>
    current.operations[0]?.id === id && isCancellable(current.operations[0])
      ? { ...current, cancellation: { operation: id, by: actor.name } }
      : undefined,
  );
  const stopped = await waitUntil(cluster, STOP_MS, async () => {
    record = await requireRecord(context, name);
    const [newest] = record.operations;
    const closing = cancellationOf(record);
    if (newest?.id !== id || !isCancellable(newest) || !closing) return true;
    if (!isWriting(newest) || !(await store.isLocked(name))) await closeOperation(context, record, closing);
    return false;
  });
  if (!stopped) {
    const message = `The ${running.type} of ${name} was asked to stop, and has not done so yet.`;
    refuse("unavailable", "not-stopped", message, `End the process that ${running.actor} runs it in.`);
  }
  const ended = record.operations.find((operation) => operation.id === id);
  if (ended?.problems[0]?.code !== "cancelled") nothingToCancel(name);
  if (record.clone?.due === "copy") await restoreAbandoned(context, record.clone.from, name);
  recordActivity(context, record, { action: "cancel", detail: `The ${ended.type} by ${ended.actor}` });
  return ended;
}
