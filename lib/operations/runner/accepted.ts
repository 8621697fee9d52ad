import { isJobRun } from "@/lib/model/writing";
import type { Context } from "@/lib/operations/context";
import { problemsOf } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import type { Problem } from "@/lib/model/problem";
import type { Result } from "@/lib/model/request";
import type { EnvironmentRecord, RecordHead } from "@/lib/store/record";
import { cancellationOf, pollRecord } from "./cancel";
import type { Acted, OperationDefinition, Planned } from "./definition";
import { fewProblems, type Journal } from "./journal";
import { isResumable, storeOperation, withFailure, type Closing } from "./record";
import type { Started } from "./started";

function withoutRepeats(warnings: Problem[]): Problem[] {
  return [...new Map(warnings.map((warning) => [warning.message, warning])).values()];
}

/** An operation from its stored intent to its outcome. */
export class Accepted {
  private followed: Promise<Result> | undefined;
  private onWaiting = (): void => undefined;

  constructor(
    private readonly context: Context,
    private readonly definition: OperationDefinition,
    private readonly planned: Planned,
    private readonly journal: Journal,
    private readonly intent: Pick<Result, "operation" | "revision" | "url">,
  ) {}

  /** A command line may end with the answer, so only a server gives it before the Lease is `released`. */
  started(written: Promise<Result>, released: Promise<unknown>): Started {
    const onceReleased = async (result: Promise<Result>): Promise<Result> => (await Promise.all([result, released]))[0];
    const applied = this.context.supervisor ? written : onceReleased(written);
    return {
      operation: this.intent.operation,
      until: (wait) =>
        wait === "applied" ? applied : (this.followed ??= onceReleased(applied.then((one) => this.follow(one)))),
      waiting: new Promise((resolve) => (this.onWaiting = resolve)),
    };
  }

  /** Does the writes, and stores how they ended. It never rejects. */
  async write(locked: Context): Promise<Result> {
    const { journal, planned } = this;
    const { acted, cancelled } = await this.act(locked);
    const { revision } = acted;
    const intent = revision
      ? { ...this.intent, revision, operation: { ...this.intent.operation, revision } }
      : this.intent;
    let problems = cancelled?.problems ?? acted.problems;
    const goesOn = planned.follow && (this.followed ?? this.context.supervisor);
    const outcome =
      cancelled?.outcome ?? (problems.length > 0 ? "failed" : goesOn ? "running" : (acted.outcome ?? "applied"));
    if (outcome === "running") journal.note("follow", "running", planned.follow?.detail ?? "");
    let operation = journal.advance(intent.operation, outcome, problems);
    const failure = cancelled?.failure ?? problems;
    try {
      // An operation that a shutdown or an outage cut off stays open, for the next server to resume.
      const staysOpen = isResumable(locked, operation) && !this.definition.recordless && !cancelled;
      if (staysOpen) locked.signal.throwIfAborted();
      if (!(staysOpen && problems.some(({ code }) => code === "cluster-unreachable")))
        await this.save(locked, operation, (record) =>
          withFailure(acted.change?.(record) ?? record, operation, failure),
        );
    } catch (error) {
      problems = withoutRepeats([...problems, ...problemsOf(error)]);
      operation = journal.advance(intent.operation, "failed", problems);
    }
    const failed = cancelled ?? operation.outcome === "failed";
    const ended = isJobRun(operation) || acted.outcome === "passed" ? "ready" : failed ? "failed" : acted.outcome;
    const status = operation.type === "teardown" ? "deleting" : (ended ?? "deploying");
    const warnings = [...planned.plan.warnings, ...(acted.warnings ?? [])];
    return { ...planned.plan, ...intent, status, problems, warnings, operation };
  }

  /** Runs the act, while the record is watched for a request to stop. */
  private async act(locked: Context): Promise<{ acted: Acted; cancelled?: Closing }> {
    const { environment, id } = this.intent.operation;
    const stopper = new AbortController();
    let cancelled: Closing | undefined;
    const heed = (head: RecordHead | undefined): void => {
      cancelled ??= head?.operations[0]?.id === id ? cancellationOf(head) : undefined;
      if (cancelled) stopper.abort();
    };
    const watch = async (): Promise<void> => {
      for await (const head of pollRecord(locked, environment, stopper.signal)) heed(head);
    };
    if (!this.definition.recordless) void watch();

    const acting: Context = {
      ...locked,
      cluster: locked.cluster.until(stopper.signal),
      store: locked.store.until(stopper.signal),
      signal: AbortSignal.any([locked.signal, stopper.signal]),
      waitFor: async (causes) => {
        const waitingFor = causes && fewProblems(causes);
        heed(await acting.store.update(environment, (record) => ({ ...record, waitingFor })));
        if (causes) this.onWaiting();
      },
    };
    const acted = await this.planned.act(acting).catch((error: unknown) => {
      this.journal.fail();
      return { problems: problemsOf(error) };
    });
    stopper.abort();
    return { acted, cancelled };
  }

  private async follow(written: Result): Promise<Result> {
    const { context, journal, planned } = this;
    if (!planned.follow || /failed|superseded/.test(written.operation.outcome)) return written;
    try {
      const { outcome, status, detail, problems, warnings = [] } = await planned.follow.run(context, written.operation);
      journal.note("follow", outcome === "failed" ? "failed" : "done", detail);
      const operation = journal.advance(written.operation, outcome, problems);
      await this.save(context, operation);
      return { ...written, status, problems, warnings: withoutRepeats([...written.warnings, ...warnings]), operation };
    } catch (error) {
      // The writes succeeded, and only the following failed. A server leaves the operation open, for the next to close.
      journal.note("follow", "done", "Not followed to its end");
      const applied = journal.advance(written.operation, "applied");
      if (!context.supervisor) await this.save(context, applied).catch(() => undefined);
      const problems = problemsOf(error);
      return { ...written, problems, operation: journal.advance(written.operation, "failed", problems) };
    }
  }

  private save(
    context: Context,
    operation: Operation,
    change?: (record: EnvironmentRecord) => EnvironmentRecord,
  ): Promise<void> {
    return this.definition.recordless?.save(context, operation) ?? storeOperation(context, operation, change);
  }
}
