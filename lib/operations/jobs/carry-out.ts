import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { problemsOf } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import type { LogLine } from "@/lib/model/stream";
import { delay } from "@/lib/model/waiting";
import type { Context } from "@/lib/operations/context";
import { awaitHook } from "@/lib/operations/deploy/await-hook";
import { entered, trackedFor } from "@/lib/operations/deploy/written";
import { outputRedactor } from "@/lib/operations/output";
import type { Acted } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { applyDecisions } from "@/lib/stack/apply/apply";
import { endOfJob } from "@/lib/stack/plan/jobs";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { RunDraft } from "./draft";
import { followJobLog } from "./follow-log";
import { LOG_ROOM, logTail } from "./logs";

/** How often the end of a growing log is stored, for those who watch the environment's page. */
const STORE_LOG_MS = 2000;

function endUnknown(workload: string): Problem {
  return problem({
    code: "job-end-unknown",
    message: `The run of ${workload} was interrupted, and its Job is gone, so it is not known how it ended.`,
    fix: "Look at what it has done before you run it again.",
  });
}

function withJobRun(record: EnvironmentRecord, facts: { uid?: string; log?: string[] }): EnvironmentRecord {
  return { ...record, jobRun: record.jobRun && { ...record.jobRun, ...facts } };
}

/** A Job that takes a failed one's place is the one that the status is judged by from now on. */
function withJobMade(record: EnvironmentRecord, run: RunDraft, made: KubeObject, now: string): EnvironmentRecord {
  const { draft, inPlace } = run;
  const decision = { ...run.decision, finished: undefined };
  const isIt = (ref: Parameters<typeof keyOf>[0]): boolean => keyOf(ref) === keyOf(decision.ref);
  const inventory = record.inventory.map((entry) => (isIt(entry) ? entered(entry, decision, made, draft.key) : entry));
  const tracked = record.rollout.tracked.flatMap((one) => (isIt(one) ? trackedFor(decision, made, []) : one));
  const rollout = inPlace ? { ...record.rollout, tracked, startedAt: now } : record.rollout;
  return withJobRun({ ...record, inventory, rollout }, { uid: made.metadata.uid });
}

/** Gives the Job, or why there is none. One that an interrupted attempt has made is never made again. */
async function makeJob(acting: Context, record: EnvironmentRecord, run: RunDraft): Promise<KubeObject | Problem[]> {
  const { draft, decision, inPlace, workload } = run;
  const { live } = decision;
  const { uid } = record.jobRun ?? {};
  if (uid) return live?.metadata.uid === uid ? live : [endUnknown(workload)];
  if (live && !(inPlace && endOfJob(live) === "failed")) return live;
  const { cluster } = acting;
  const applied = new Map<string, KubeObject>();
  const { timeoutMs } = record.rollout.policy;
  const applying = { cluster, stack: draft.target.stack, timeoutMs, applied, onApplied: () => undefined };
  const refusals = await applyDecisions(applying, [{ ...decision, action: live ? "replace" : "create" }]);
  return applied.get(keyOf(decision.ref)) ?? refusals;
}

/**
 * Makes the Job, passes its log on until it has ended, and clears it away. `locked` outlasts a cancellation, but not a
 * server that stops: that leaves the Job running, for the next one to follow.
 */
export async function carryOutRun(
  { locked, acting }: Record<"locked" | "acting", Context>,
  record: EnvironmentRecord,
  run: RunDraft,
  journal: Journal,
): Promise<Acted> {
  const { draft, decision, inPlace, workload } = run;
  const { name, rollout, jobRun } = record;
  const redactor = await outputRedactor(acting, record);
  let log: string[] = [];
  const conclude = (problems: Problem[], isGone: boolean): Acted => {
    journal.note("run", problems.length > 0 ? "failed" : "done", `Ran ${workload}`);
    const change = (current: EnvironmentRecord): EnvironmentRecord => ({
      ...withJobRun(current, { log }),
      inventory: current.inventory.filter((entry) => inPlace || !isGone || keyOf(entry) !== keyOf(decision.ref)),
    });
    return { problems: problems.map((one) => redactor.problem(one)), outcome: "passed", change };
  };
  const made = await makeJob(acting, record, run);
  if (Array.isArray(made)) return conclude(made, !(await locked.cluster.get(decision.ref)));

  const ended = new AbortController();
  const sources = new Set<string>();
  const following = followJobLog(acting.cluster, made, ended.signal, (read) => {
    const lines = read.map((line): LogLine => ({ ...line, text: redactor.text(line.text) }));
    for (const { container } of lines) sources.add(container);
    const shown = lines.map(({ container, text }) => (sources.size > 1 ? `[${container}] ${text}` : text));
    log = logTail([...log, ...shown], LOG_ROOM);
    if (lines.length > 0) acting.report({ type: "log", lines });
  });
  async function storeLog(): Promise<void> {
    for (let stored = log; !ended.signal.aborted; await delay(STORE_LOG_MS, ended.signal))
      if (stored !== log) await acting.store.update(name, (current) => withJobRun(current, { log: (stored = log) }));
  }
  const storing = storeLog().catch(() => undefined);

  const policy = { ...rollout.policy, timeoutMs: jobRun?.timeoutMs ?? rollout.policy.timeoutMs };
  const problems = await acting.store
    .update(name, (current) => withJobMade(current, run, made, journal.time()))
    // A run that waits for its image does not make the environment wait.
    .then(() => awaitHook({ ...acting, waitFor: undefined }, draft.target.stack, decision, made, policy, []))
    .catch(problemsOf);
  ended.abort();
  await Promise.all([following, storing]);

  const isResumed = locked.served && (locked.signal.aborted || problems[0]?.code === "cluster-unreachable");
  if (isResumed || (inPlace && !acting.signal.aborted)) return conclude(problems, false);
  // The inventory keeps it if this fails, and the next deploy prunes it.
  const deleting = locked.cluster.briefly().delete(refOf(made), { uid: made.metadata.uid ?? "" });
  return conclude(problems, await deleting.then(() => true).catch(() => false));
}
