import type { AutomaticAction, LifetimeAction } from "@/lib/controllers/rules/action";
import { graceOf } from "@/lib/controllers/rules/expiry";
import { recordActivity } from "@/lib/operations/activity";
import { begin } from "@/lib/operations/begin";
import type { Context } from "@/lib/operations/context";
import { amendRecord } from "@/lib/operations/runner/amend";
import { isGuardRefusal } from "@/lib/operations/runner/guard";
import { keptObjection } from "@/lib/operations/teardown/review";
import { planTeardown } from "@/lib/operations/teardown/teardown";
import { problemsOf, toOffshootError } from "@/lib/model/error";
import { EXPIRED, type PassItem } from "@/lib/model/expiry";
import { KEPT_OBJECT } from "@/lib/model/plan";
import type { Command } from "@/lib/model/request";
import { CLAIM } from "@/lib/stack/plan/claims";
import type { RecordHead } from "@/lib/store/record";
import { decide, type EnvironmentDecision } from "./decision";

/** A cron job should end, also when a finalizer holds a teardown. */
const TEARDOWN_TIMEOUT = "2m";

type Ended = Pick<PassItem, "outcome" | "detail"> & Partial<PassItem>;

/** The namespace is listed too, since an operator makes claims that no manifest names. */
async function sleepsFirst({ cluster, store, projects }: Context, head: RecordHead): Promise<boolean> {
  if (head.intent === "deleting" || graceOf(head) || projects.expiry.keepVolumes === 0) return false;
  const inventory = (await store.read(head.name))?.inventory ?? [];
  if (inventory.some(({ kind, patch, claims }) => !patch && (kind === CLAIM.kind || claims?.templates.length))) {
    return true;
  }
  return head.ownsNamespace && (await cluster.list(CLAIM, { namespace: head.namespace })).length > 0;
}

/** Runs an operation if the stored record, under its Lease, still calls for it. So of several processes only one acts. */
async function runGuarded(
  context: Context,
  decision: EnvironmentDecision,
  command: Command,
  detail: string,
): Promise<Ended> {
  const { observed, action } = decision;
  const { deployedAt, expiresAt, operations } = observed.head;
  function unless(head: RecordHead): string | undefined {
    const { type, at } = decide(context, { ...observed, head }).action;
    const stands = head.operations[0]?.id === operations[0]?.id && type === action.type && at <= context.clock.now();
    return stands ? undefined : "it was used or changed in the meantime";
  }
  const started = await begin({ ...context, guard: { seen: { deployedAt, expiresAt }, unless } }, command);
  if (started.operation.outcome === "deleted") return { outcome: "skipped", detail: "It is gone already." };
  // A server sees every teardown to its end anyway.
  const isTeardown = command.type === "teardown";
  const { operation, problems, status } = await started.until(isTeardown && !context.index ? "ready" : "applied");
  if (operation.outcome === "failed") return { outcome: "failed", detail: problems[0]?.message ?? "", problems };
  return { outcome: isTeardown && status !== "deleted" ? "started" : "done", detail };
}

/** The day is counted from now and not from the expiry, so that it is a whole one after an outage too. */
async function startLastSleep(context: Context, { observed }: EnvironmentDecision, reason: string): Promise<Ended> {
  const { name, deployedAt, expiresAt } = observed.head;
  const guarded = { ...context, guard: { seen: { deployedAt, expiresAt } } };
  const { record, changed } = await amendRecord(guarded, name, {
    change(current, now) {
      if (graceOf(current) || current.expiresAt === null) return undefined;
      const until = new Date(now + context.projects.expiry.keepVolumes).toISOString();
      return { ...current, grace: { of: current.expiresAt, until } };
    },
  });
  if (!changed) return { outcome: "skipped", detail: "Another process has seen to it." };
  const detail = `It has volumes, so it sleeps until ${record.grace?.until} and is then removed`;
  recordActivity(context, record, { action: "expire", reason, detail });
  const next = decide(context, { head: record });
  if (next.action.type !== "sleep") return { outcome: "done", detail };
  return runGuarded(context, next, { type: "sleep", name, request: { reason }, cause: "expiry" }, detail);
}

/** Carries out what a lifetime or a sleep rule calls for. It never throws. */
export async function enforce(
  context: Context,
  decision: EnvironmentDecision<AutomaticAction & LifetimeAction>,
  { approvedBy, dryRun }: { approvedBy?: string; dryRun?: boolean },
): Promise<PassItem> {
  const { observed, action } = decision;
  const { name, waitingFor } = observed.head;
  const approval = approvedBy ? `; approved by ${approvedBy}` : "";
  const reason = action.type === "expire" ? `${EXPIRED}${approval}`.slice(0, 200) : action.reason;
  const request = { reason };
  const command: Command & { type: PassItem["action"] } =
    action.type === "expire"
      ? { type: "teardown", name, request: { reason, timeout: TEARDOWN_TIMEOUT } }
      : action.type === "sleep"
        ? { type: "sleep", name, request, cause: action.cause }
        : { type: "wake", name, request, scheduled: true };
  let isLastSleep = false;
  const item = (ended: Ended): PassItem => ({
    name,
    action: isLastSleep ? "sleep" : command.type,
    problems: [],
    ...ended,
  });
  try {
    isLastSleep = action.type === "expire" && (await sleepsFirst(context, observed.head));
    const isTeardown = command.type === "teardown" && !isLastSleep;
    const objection = dryRun && isTeardown && keptObjection(await planTeardown(context, name));
    if (objection) return item({ outcome: "skipped", detail: objection.message, problems: [objection] });
    if (dryRun)
      return item({ outcome: "planned", detail: isLastSleep ? `${EXPIRED}, and has volumes` : (reason ?? "") });
    // Waiting for one long deploy would hold up all the others. One that waits for an image gives way to a teardown.
    if (!(waitingFor && isTeardown) && (await context.store.isLocked(name))) {
      return item({ outcome: "skipped", detail: "Another operation is changing it." });
    }
    if (isLastSleep) return item(await startLastSleep(context, decision, reason ?? ""));
    return item(await runGuarded(context, decision, command, reason ?? ""));
  } catch (error) {
    const { code, message } = toOffshootError(error);
    if (isGuardRefusal(error) || code === "being-deleted") return item({ outcome: "skipped", detail: message });
    return item({ outcome: code === KEPT_OBJECT ? "skipped" : "failed", detail: message, problems: problemsOf(error) });
  }
}
