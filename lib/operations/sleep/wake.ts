import type { Context } from "@/lib/operations/context";
import { follow, followRollout } from "@/lib/operations/deploy/follow";
import { status } from "@/lib/operations/status";
import { fewProblems, Journal, storeOperation, withNewOperation } from "@/lib/operations/runner/journal";
import { startLocked, type Stages, type Started } from "@/lib/operations/runner/started";
import { noSuchEnvironment, requireStanding } from "@/lib/operations/records";
import { problemsOf } from "@/lib/model/error";
import { renewedExpiry } from "@/lib/model/expiry";
import type { Operation } from "@/lib/model/operation";
import type { Result, SleepRequest } from "@/lib/model/request";
import { count } from "@/lib/model/text";
import { wakeStack } from "@/lib/stack/sleep/sleep-stack";
import type { EnvironmentRecord } from "@/lib/store/record";
import { deployFailure, resultOf, switchStack } from "./sleep";
import { withWoken } from "./woken";

/** Nothing is stored, so that a deploy that is rolling out keeps its follower. */
function awakeAlready(context: Context, record: EnvironmentRecord, last: Operation): Stages {
  const result = (state: Pick<Result, "status" | "problems">): Result => {
    const outcome = state.status === "ready" || state.status === "failed" ? state.status : "applied";
    const operation: Operation = { ...last, outcome, problems: state.problems };
    return { ...resultOf(record, operation, state.status), summary: [`${record.name} was awake already.`] };
  };
  return {
    operation: last,
    write: async () => result(await status(context, record.name)),
    follow: async () => result((await followRollout(context, record.name, last.id)).state),
  };
}

function waking(
  locked: Context,
  context: Context,
  journal: Journal,
  record: EnvironmentRecord,
  begun: Operation,
): Stages {
  async function write(isFollowed: () => boolean): Promise<Result> {
    const { objects, problems: refused } = await switchStack(locked, record, wakeStack);
    journal.note("apply", refused.length > 0 ? "failed" : "done", "Started what was asleep");
    const problems = refused.length > 0 ? refused : (record.sleep?.failure ?? []);
    const outcome = problems.length > 0 ? "failed" : isFollowed() ? "running" : "applied";
    if (outcome === "running") journal.note("follow", "running", `Starting ${count(objects.length, "workload")}`);
    const ended = journal.advance(begun, outcome, problems);
    const operation = await storeOperation(locked, ended, (current) => ({
      ...(refused.length > 0 ? current : withWoken(current, objects)),
      failure: fewProblems(problems),
    })).then(
      () => ended,
      (error: unknown) => journal.advance(begun, "failed", [...problems, ...problemsOf(error)]),
    );
    return resultOf(record, operation, "deploying");
  }
  return { operation: begun, write, follow: (written) => follow(context, journal, written) };
}

/** A person's wake renews the expiry, and a schedule's does not. The record's `sleep` stays until all is awake. */
export async function beginWake(
  context: Context,
  name: string,
  { reason }: SleepRequest = {},
  scheduled: boolean = false,
): Promise<Started> {
  await requireStanding(context, name);
  return startLocked(context, name, async (locked) => {
    const before = await requireStanding(locked, name);
    const [last] = before.operations;
    if (!before.sleep && last) return awakeAlready(context, before, last);

    const journal = new Journal(context, name);
    journal.note("apply", "running", "Waking");
    const operation = journal.open({ type: "wake", consents: [], reason });
    const now = journal.time();
    const record = await locked.store.update(name, (current) => {
      const expiresAt = scheduled ? current.expiresAt : renewedExpiry(current, Date.parse(now));
      const sleep = current.sleep && { ...current.sleep, failure: deployFailure(current) };
      const rollout = { ...current.rollout, startedAt: now };
      return withNewOperation(
        { ...current, intent: "running", failure: [], usedAt: now, expiresAt, sleep, rollout },
        operation,
      );
    });
    if (!record) throw noSuchEnvironment(name);
    context.report({ type: "plan", plan: resultOf(record, operation, "deploying") });
    return waking(locked, context, journal, record, operation);
  });
}
