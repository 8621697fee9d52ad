import { randomBytes } from "node:crypto";
import type { Context } from "@/lib/operations/context";
import type { Operation, Outcome, Step, StepName } from "@/lib/model/operation";
import { problem, type Problem } from "@/lib/model/problem";
import { isWriting } from "@/lib/model/writing";
import type { EnvironmentRecord, Resumption } from "@/lib/store/record";

const OPERATIONS_KEPT = 10;
/** A record is a ConfigMap, and must stay small however much goes wrong. */
const PROBLEMS_KEPT = 10;

export const interruption = problem({
  code: "interrupted",
  message: "The operation was interrupted before it had finished.",
  fix: "Do the same again; it carries on from what is there.",
});

export function fewProblems(problems: Problem[]): Problem[] {
  return problems.slice(0, PROBLEMS_KEPT);
}

/** The steps of one operation, timed and reported as they go. */
export class Journal {
  private readonly steps = new Map<StepName, Step>();
  private readonly starts = new Map<StepName, number>();
  private readonly startedAt: string;
  readonly id: string;

  constructor(
    private readonly context: Pick<Context, "actor" | "clock" | "report">,
    private readonly environment: string,
  ) {
    this.id = `${environment}.${randomBytes(6).toString("hex")}`;
    this.startedAt = this.time();
  }

  time(): string {
    return new Date(this.context.clock.now()).toISOString();
  }

  note(name: StepName, state: Step["state"], detail: string): void {
    const started = this.starts.get(name) ?? performance.now();
    this.starts.set(name, started);
    const step = {
      name,
      state,
      detail,
      ...(state !== "running" && { milliseconds: Math.round(performance.now() - started) }),
    };
    this.steps.set(name, step);
    this.context.report({ type: "step", step });
  }

  /** Marks the step that was under way as failed. */
  fail(): void {
    for (const step of this.steps.values()) if (step.state === "running") this.note(step.name, "failed", step.detail);
  }

  open(details: Pick<Operation, "type" | "consents" | "revision" | "reason">): Operation {
    const { id, environment, startedAt } = this;
    const actor = this.context.actor.name;
    return {
      id,
      environment,
      ...details,
      actor,
      startedAt,
      steps: [...this.steps.values()],
      outcome: "running",
      problems: [],
    };
  }

  advance(operation: Operation, outcome: Outcome, problems: Problem[] = []): Operation {
    const endedAt = outcome === "running" ? undefined : this.time();
    return { ...operation, steps: [...this.steps.values()], outcome, problems: fewProblems(problems), endedAt };
  }
}

/** Puts an operation's new state into the record, and its outcome beside its revision. */
export function withOperation(record: EnvironmentRecord, operation: Operation): EnvironmentRecord {
  const operations = record.operations.map((other) => (other.id === operation.id ? operation : other));
  const { revision = 0, outcome } = operation;
  // A deploy that changed nothing shares its revision with an earlier one, and replaces its outcome only with a verdict.
  const tells =
    revision in record.outcomes && (record.outcomes[revision] === "running" || /ready|failed/.test(outcome));
  const outcomes = tells ? { ...record.outcomes, [revision]: outcome } : record.outcomes;
  return { ...record, operations, outcomes, resumption: isWriting(operation) ? record.resumption : undefined };
}

/** Adds a new operation. Whoever calls this holds the Lease, so one that is still writing has died. */
export function withNewOperation(
  record: EnvironmentRecord,
  operation: Operation,
  resumption?: Resumption,
): EnvironmentRecord {
  const closed = record.operations
    .filter(({ outcome }) => outcome === "running")
    .map((old): Operation => {
      const steps = old.steps.filter(({ state }) => state !== "running");
      const ending = isWriting(old)
        ? { outcome: "failed" as const, problems: [interruption] }
        : { outcome: "superseded" as const };
      return { ...old, ...ending, steps, endedAt: operation.startedAt };
    })
    .reduce(withOperation, record);
  return { ...closed, resumption, operations: [operation, ...closed.operations].slice(0, OPERATIONS_KEPT) };
}

/**
 * Stores an operation's new state and whatever else `change` does, also after an interruption. A newer operation has
 * closed this one already, so then nothing is written.
 */
export async function storeOperation(
  { store, signal }: Context,
  operation: Operation,
  change?: (record: EnvironmentRecord) => EnvironmentRecord,
): Promise<void> {
  await (signal.aborted ? store.briefly() : store).update(operation.environment, (record) => {
    if (record.operations[0]?.id !== operation.id || record.intent === "deleted") return undefined;
    return withOperation(change?.(record) ?? record, operation);
  });
}

/**
 * Only what a server began is finished by one. A command line that dies may have been cancelled, and a reset that is
 * taken up later could delete new data.
 */
export function isResumable({ served }: Context, { type }: Operation): boolean {
  return served && /deploy|rollback|teardown/.test(type);
}

/** Stores how the writes ended. An operation that a server was cut off from stays open, for the next one to finish. */
export async function storeWritten(
  locked: Context,
  operation: Operation,
  change: (record: EnvironmentRecord) => EnvironmentRecord,
): Promise<void> {
  if (isResumable(locked, operation)) {
    locked.signal.throwIfAborted();
    if (operation.problems.some(({ code }) => code === "cluster-unreachable")) return;
  }
  await storeOperation(locked, operation, change);
}
