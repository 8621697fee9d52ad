import type { Subject } from "@/lib/model/access";
import type { EnvironmentState } from "@/lib/model/environment";
import type { Operation } from "@/lib/model/operation";
import type { Problem } from "@/lib/model/problem";
import type { Actor } from "@/lib/model/service";
import type { StreamEvent } from "@/lib/model/stream";
import type { Context } from "@/lib/operations/context";
import { actorMay, visibilityFilter } from "@/lib/operations/permit";
import { listWithUnmanaged } from "@/lib/queries/unmanaged";

/** A problem's evidence quotes logs, so it is only for those who may read them. */
const withoutEvidence = (problem: Problem): Problem => ({ ...problem, evidence: [] });

export function redactOperation(actor: Actor, subject: Subject, operation: Operation): Operation {
  return actorMay(actor, "logs", subject)
    ? operation
    : { ...operation, problems: operation.problems.map(withoutEvidence) };
}

export function redactState<State extends EnvironmentState>(actor: Actor, state: State): State {
  if (actorMay(actor, "logs", state)) return state;
  return {
    ...state,
    problems: state.problems.map(withoutEvidence),
    warnings: state.warnings.map(withoutEvidence),
    testRun: state.testRun && {
      results: state.testRun.results.map((result) => ({ ...result, log: [] })),
      problems: state.testRun.problems.map(withoutEvidence),
    },
    jobRun: state.jobRun && { ...state.jobRun, log: [] },
    operations: state.operations.map((operation) => redactOperation(actor, state, operation)),
  };
}

/**
 * What the actor may see of an event, if anything. Each is checked by itself, since a name may be launched again in
 * another project while its stream is open.
 */
export async function redactEvent(context: Context, event: StreamEvent): Promise<StreamEvent | undefined> {
  const { actor } = context;
  const isVisible = (subject: Subject): boolean => actorMay(actor, "read", subject);
  switch (event.type) {
    case "connection":
      return event;
    case "row":
      return isVisible(event.environment) ? event : undefined;
    case "state":
      if (!isVisible(event.state)) return undefined;
      return actorMay(actor, "logs", event.state) ? event : { ...event, state: redactState(actor, event.state) };
    case "snapshot":
      if (event.state) return { ...event, state: isVisible(event.state) ? redactState(actor, event.state) : null };
      return event.items && visibilityFilter(actor)
        ? { ...event, items: (await listWithUnmanaged(context, {})).items }
        : event;
  }
}
