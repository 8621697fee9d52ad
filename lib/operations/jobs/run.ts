import { parseDuration } from "@/lib/model/duration";
import { JobRun, type RunRequest } from "@/lib/model/job-run";
import type { Operation } from "@/lib/model/operation";
import type { Result } from "@/lib/model/request";
import type { Context } from "@/lib/operations/context";
import { settledState } from "@/lib/operations/indexed";
import { leftUnfinished, requireStanding } from "@/lib/operations/records";
import { emptyPlan, type Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { storeIntent } from "@/lib/operations/runner/record";
import { startOperation } from "@/lib/operations/runner/runner";
import type { Started } from "@/lib/operations/runner/started";
import type { EnvironmentRecord } from "@/lib/store/record";
import { requireStatus, withRunsEntered } from "./admission";
import { carryOutRun } from "./carry-out";
import { draftRun, type RunDraft } from "./draft";

function plannedRun(
  locked: Context,
  journal: Journal,
  record: EnvironmentRecord,
  run: RunDraft,
  intent: (current: EnvironmentRecord) => EnvironmentRecord,
): Planned {
  return {
    plan: emptyPlan(record),
    details: { type: "run", consents: [], reason: run.workload },
    firstStep: { name: "run", detail: `Running ${run.workload}` },
    intend: async (context, operation) => (record = await storeIntent(context, operation, intent)),
    act: (acting) => carryOutRun({ locked, acting }, record, run, journal),
  };
}

/** Follows the Job that the interrupted attempt has made, or makes it if that had not come so far. */
export async function planResumedRun(
  locked: Context,
  journal: Journal,
  record: EnvironmentRecord,
  operation: Operation,
): Promise<Planned> {
  const { jobRun } = record;
  if (jobRun?.operation !== operation.id) throw leftUnfinished(operation, "its record no longer says what it ran");
  const run = await draftRun(locked, record, jobRun.workload, operation.id);
  return plannedRun(locked, journal, record, run, (current) => current);
}

/** Runs a Job or a CronJob of the current revision once. A deploy waits for it, since it may be halfway through data. */
export async function beginRun(context: Context, name: string, { workload, timeout }: RunRequest): Promise<Started> {
  await requireStanding(context, name);
  const started = await startOperation(context, {
    environment: name,
    async plan(locked, journal) {
      const record = await requireStanding(locked, name);
      const status = await requireStatus(locked, name, ["ready", "failed"], "A Job is run once a deploy has ended");
      const run = await draftRun(locked, record, workload, journal.id);
      const timeoutMs = timeout ? parseDuration(timeout) : record.rollout.policy.timeoutMs;
      const jobRun = { operation: journal.id, workload: run.workload, job: run.decision.ref.name, timeoutMs, log: [] };
      return plannedRun(locked, journal, record, run, (current) => ({
        ...withRunsEntered(current, run.inPlace ? [] : [run.decision], status, journal.time()),
        jobRun,
      }));
    },
  });
  async function withRun(result: Result): Promise<Result> {
    const [record, state] = await Promise.all([context.store.read(name), settledState(context, name)]).catch(() => []);
    const isLast = record?.jobRun?.operation === result.operation.id;
    return {
      ...result,
      status: state?.status ?? result.status,
      jobRun: isLast ? JobRun.parse(record.jobRun) : undefined,
    };
  }
  return { ...started, until: async (wait) => withRun(await started.until(wait)) };
}
