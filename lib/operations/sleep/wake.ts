import type { Context } from "@/lib/operations/context";
import { followRollout, followToVerdict } from "@/lib/operations/deploy/follow";
import { requireStanding } from "@/lib/operations/records";
import { emptyPlan, type Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { storeIntent } from "@/lib/operations/runner/record";
import { startOperation } from "@/lib/operations/runner/runner";
import type { Started } from "@/lib/operations/runner/started";
import { renewedExpiry } from "@/lib/model/expiry";
import type { Operation } from "@/lib/model/operation";
import type { Result, SleepRequest, Wait } from "@/lib/model/request";
import { lastChangeOf } from "@/lib/model/writing";
import { wakeStack } from "@/lib/stack/sleep/sleep-stack";
import type { EnvironmentRecord } from "@/lib/store/record";
import { settledState } from "@/lib/operations/indexed";
import { deployFailure, switchStack } from "./sleep";
import { withWoken } from "./woken";

/** Nothing is stored, so that a deploy that is rolling out keeps its follower. */
function awakeAlready(context: Context, record: EnvironmentRecord, last: Operation): Started {
  const { name, revision, url } = record;
  async function until(wait: Wait): Promise<Result> {
    let { status: now, problems } = await settledState(context, name);
    if (wait === "ready" && now !== "failed")
      ({ status: now, problems } = (await followRollout(context, name, last.id)).state);
    const operation: Operation = { ...last, outcome: now === "ready" || now === "failed" ? now : "applied", problems };
    const summary = [`${name} was awake already.`];
    return { ...emptyPlan(record), summary, status: now, revision, url, problems, operation };
  }
  return { operation: last, until };
}

/** A person's wake renews the expiry, and a schedule's does not. The record's `sleep` stays until all is awake. */
export function planWake(
  journal: Journal,
  record: EnvironmentRecord,
  { reason, scheduled }: SleepRequest & { scheduled?: boolean },
): Planned {
  return {
    plan: emptyPlan(record),
    details: { type: "wake", consents: [], reason },
    firstStep: { name: "apply", detail: "Waking" },
    intend: (locked, operation) =>
      storeIntent(locked, operation, (current) => {
        const now = journal.time();
        const expiresAt = scheduled ? current.expiresAt : renewedExpiry(current, Date.parse(now));
        const sleep = current.sleep && { ...current.sleep, failure: deployFailure(current) };
        const rollout = { ...current.rollout, startedAt: now };
        return { ...current, intent: "running", failure: [], usedAt: now, expiresAt, sleep, rollout };
      }),
    async act(acting) {
      const { objects, problems } = await switchStack(acting, record, wakeStack);
      journal.note("apply", problems.length > 0 ? "failed" : "done", "Started what was asleep");
      if (problems.length > 0) return { problems };
      return { problems: deployFailure(record), change: (current) => withWoken(current, objects) };
    },
    follow: { detail: "Starting its workloads", run: followToVerdict },
  };
}

export async function beginWake(
  context: Context,
  name: string,
  request: SleepRequest = {},
  scheduled?: boolean,
): Promise<Started> {
  await requireStanding(context, name);
  return startOperation(context, {
    environment: name,
    async plan(locked, journal) {
      const record = await requireStanding(locked, name);
      const last = lastChangeOf(record) ?? record.operations[0];
      if (!record.sleep && !record.copying && last) return awakeAlready(context, record, last);
      return planWake(journal, record, { ...request, scheduled });
    },
  });
}
