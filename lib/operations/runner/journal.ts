import { randomBytes } from "node:crypto";
import type { Context } from "@/lib/operations/context";
import type { Operation, Outcome, Step, StepName } from "@/lib/model/operation";
import { problem, type Problem } from "@/lib/model/problem";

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

/** An operation as it ends when somebody other than its own process closes it. */
export function closed(operation: Operation, outcome: Outcome, problems: Problem[], endedAt: string): Operation {
  const state = outcome === "failed" ? "failed" : "done";
  const steps = operation.steps.map((step): Step => (step.state === "running" ? { ...step, state } : step));
  return { ...operation, steps, outcome, problems: fewProblems(problems), endedAt };
}

/** The steps of one operation, timed and reported as they go. */
export class Journal {
  private readonly steps = new Map<StepName, Step>();
  private readonly starts = new Map<StepName, number>();
  private readonly startedAt: string;

  constructor(
    private readonly context: Pick<Context, "actor" | "clock" | "report">,
    private readonly environment: string,
    readonly id: string = `${environment}.${randomBytes(6).toString("hex")}`,
  ) {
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
