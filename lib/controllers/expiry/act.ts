import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { begin } from "@/lib/operations/begin";
import { isGuardRefusal, type Guard } from "@/lib/operations/runner/guard";
import { keptObjection } from "@/lib/operations/teardown/kept";
import { planTeardown } from "@/lib/operations/teardown/teardown";
import { changeStanding } from "@/lib/operations/lifetime/lifetime";
import { problemsOf, toOffshootError } from "@/lib/model/error";
import { EXPIRED, type PassItem } from "@/lib/model/expiry";
import { KEPT_OBJECT } from "@/lib/model/plan";
import type { Command, Result } from "@/lib/model/request";
import type { RecordHead } from "@/lib/store/record";
import { graceOf, isDue, isUnfinished, shouldBeAsleep } from "./rules";

/** A cron job should end, also when a finalizer holds a teardown. */
const TEARDOWN_TIMEOUT = "2m";
const DONE_BY_ANOTHER = "another process has seen to it";
const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };

export interface Task {
  head: RecordHead;
  reason: string;
  approvedBy?: string;
}

type Ended = Pick<PassItem, "outcome" | "detail"> & Partial<PassItem>;

/** The namespace is looked at too, since an operator makes claims that no manifest names. */
async function hasVolumes(
  { cluster, store }: Context,
  { name, namespace, ownsNamespace }: RecordHead,
): Promise<boolean> {
  const inventory = (await store.read(name))?.inventory ?? [];
  if (inventory.some(({ kind, patch, claims }) => !patch && (kind === CLAIM.kind || claims?.templates.length))) {
    return true;
  }
  return ownsNamespace && (await cluster.list(CLAIM, { namespace })).length > 0;
}

async function actionFor(context: Context, head: RecordHead): Promise<"sleep" | "teardown"> {
  if (head.intent === "deleting") return "teardown";
  if (graceOf(head)) return isDue(head, context.clock.now()) ? "teardown" : "sleep";
  return context.projects.expiry.keepVolumes > 0 && (await hasVolumes(context, head)) ? "sleep" : "teardown";
}

function guarded(context: Context, head: RecordHead, stands: (record: RecordHead, now: number) => boolean): Context {
  const guard: Guard = {
    seen: { deployedAt: head.deployedAt, expiresAt: head.expiresAt },
    unless: (record) => (stands(record, context.clock.now()) ? undefined : DONE_BY_ANOTHER),
  };
  return { ...context, guard };
}

function failureOf({ operation, problems }: Result): Ended | undefined {
  return operation.outcome === "failed"
    ? { outcome: "failed", detail: problems[0]?.message ?? "", problems }
    : undefined;
}

/** The day is counted from now and not from the expiry, so that it is a whole one after an outage too. */
async function putToSleep(context: Context, { head, reason }: Task): Promise<Ended> {
  const { name } = head;
  const { record, changed } = await changeStanding(
    guarded(context, head, () => true),
    name,
    (current) => {
      if (graceOf(current) || current.expiresAt === null) return undefined;
      const until = new Date(context.clock.now() + context.projects.expiry.keepVolumes).toISOString();
      return { ...current, grace: { of: current.expiresAt, until } };
    },
  );
  const detail = `It has volumes, so it sleeps until ${record.grace?.until} and is then removed`;
  if (changed) recordActivity(context, record, { action: "expire", reason, detail });
  if (changed && record.intent === "sleeping") return { outcome: "done", detail };
  const command: Command = { type: "sleep", name, request: { reason }, cause: "expiry" };
  const started = await begin(guarded(context, head, shouldBeAsleep), command);
  return failureOf(await started.until("ready")) ?? { outcome: "done", detail };
}

async function tearDown(context: Context, { head, reason }: Task): Promise<Ended> {
  const stands = (record: RecordHead, now: number): boolean =>
    head.intent === "deleting"
      ? isUnfinished(record, now) && record.operations[0]?.id === head.operations[0]?.id
      : isDue(record, now);
  const command: Command = { type: "teardown", name: head.name, request: { reason, timeout: TEARDOWN_TIMEOUT } };
  const started = await begin(guarded(context, head, stands), command);
  if (started.operation.outcome === "deleted") return { outcome: "skipped", detail: "It is gone already." };
  // A server sees every teardown to its end anyway.
  const result = await started.until(context.index ? "applied" : "ready");
  return failureOf(result) ?? { outcome: result.status === "deleted" ? "done" : "started", detail: reason };
}

/** Never throws. The decision is made again under the Lease, so of several processes only one acts. */
export async function act(context: Context, task: Task, dryRun: boolean): Promise<PassItem> {
  const { head, approvedBy } = task;
  const reason = (approvedBy ? `${task.reason}; approved by ${approvedBy}` : task.reason).slice(0, 200);
  let action: PassItem["action"] = "teardown";
  const item = (ended: Ended): PassItem => ({ name: head.name, action, problems: [], ...ended });
  try {
    action = await actionFor(context, head);
    const objection = dryRun && action === "teardown" && keptObjection(await planTeardown(context, head.name));
    if (objection) return item({ outcome: "skipped", detail: objection.message, problems: [objection] });
    if (dryRun)
      return item({ outcome: "planned", detail: action === "sleep" ? `${EXPIRED}, and has volumes` : reason });
    // Waiting for one long deploy would hold up all the others. One that waits for an image gives way to a teardown.
    if (!(head.waitingFor && action === "teardown") && (await context.store.isLocked(head.name))) {
      return item({ outcome: "skipped", detail: "Another operation is changing it." });
    }
    return item(await (action === "sleep" ? putToSleep : tearDown)(context, { head, reason }));
  } catch (error) {
    const { code, message } = toOffshootError(error);
    if (isGuardRefusal(error) || code === "being-deleted") return item({ outcome: "skipped", detail: message });
    return item({ outcome: code === KEPT_OBJECT ? "skipped" : "failed", detail: message, problems: problemsOf(error) });
  }
}
