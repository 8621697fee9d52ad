import { actorMay, demandInProject, demandOn, EVERYWHERE, sightOf } from "@/lib/operations/permit";
import { noSuchEnvironment } from "@/lib/operations/records";
import type { Subject } from "@/lib/model/access";
import type { EnvironmentState } from "@/lib/model/environment";
import type { Operation } from "@/lib/model/operation";
import type { Problem } from "@/lib/model/problem";
import type { Actor } from "@/lib/model/service";
import type { StreamEvent } from "@/lib/model/stream";
import { noSuchOperation } from "@/lib/service/direct/find-operation";
import { everywhere, keepsToSight, onEnvironment, permit, subjectOf, type Call, type Rules } from "./rule";

const withoutEvidence = (problem: Problem): Problem => ({ ...problem, evidence: [] });

function operationFor(actor: Actor, subject: Subject, operation: Operation): Operation {
  return actorMay(actor, "logs", subject)
    ? operation
    : { ...operation, problems: operation.problems.map(withoutEvidence) };
}

/** Evidence quotes logs, so it is for those who may read them. */
function stateFor<State extends EnvironmentState>(actor: Actor, state: State): State {
  if (actorMay(actor, "logs", state)) return state;
  return {
    ...state,
    problems: state.problems.map(withoutEvidence),
    warnings: state.warnings.map(withoutEvidence),
    operations: state.operations.map((operation) => operationFor(actor, state, operation)),
  };
}

/** Each event is judged by itself, since a name may be launched again in another project while its stream is open. */
async function eventFor({ context: { actor }, inner }: Call, event: StreamEvent): Promise<StreamEvent | undefined> {
  const sees = (subject: Subject): boolean => actorMay(actor, "read", subject);
  switch (event.type) {
    case "connection":
      return event;
    case "row":
      return sees(event.environment) ? event : undefined;
    case "state":
      if (!sees(event.state)) return undefined;
      return actorMay(actor, "logs", event.state) ? event : { ...event, state: stateFor(actor, event.state) };
    case "snapshot":
      if (event.state) return { ...event, state: sees(event.state) ? stateFor(actor, event.state) : null };
      return event.items && sightOf(actor) ? { ...event, items: (await inner.list({})).items } : event;
  }
}

export const readingRules = {
  async overview({ context, inner }) {
    const overview = await inner.overview();
    const projects = overview.projects.filter(({ name }) => actorMay(context.actor, "read", { project: name }));
    return { ...overview, projects };
  },
  async branches({ context, inner }, project, search) {
    demandInProject(context.actor, "read", project);
    return inner.branches(project, search);
  },
  async pipeline({ context, inner }, project, of) {
    demandInProject(context.actor, "read", project);
    return inner.pipeline(project, of);
  },
  configuration: everywhere("configuration", "administer"),
  checks: everywhere("checks", "administer"),
  inbox: keepsToSight("inbox"),
  list: keepsToSight("list"),
  activity: keepsToSight("activity"),

  async status({ context, inner }, name) {
    await permit(context, "read", name);
    const state = await inner.status(name);
    demandOn(context.actor, "read", name, state);
    return stateFor(context.actor, state);
  },
  async operation({ context, inner }, id) {
    const operation = await inner.operation(id);
    if (actorMay(context.actor, "logs", EVERYWHERE)) return operation;
    const subject = (await subjectOf(context, operation.environment)) ?? EVERYWHERE;
    if (!actorMay(context.actor, "read", subject)) throw noSuchOperation(id);
    return operationFor(context.actor, subject, operation);
  },
  history: onEnvironment("history", "read"),
  drift: onEnvironment("drift", "read"),
  object: onEnvironment("object", "read"),
  planTeardown: onEnvironment("planTeardown", "read"),
  async compare({ context, inner }, query) {
    for (const side of [query.from, query.to]) await permit(context, "read", side.replace(/@.*/s, ""));
    return inner.compare(query);
  },

  async *logs({ context, inner }, name, query, signal) {
    await permit(context, "logs", name);
    for await (const lines of inner.logs(name, query, signal)) {
      const head = context.index?.view(name)?.head;
      if (head && !actorMay(context.actor, "logs", head)) throw noSuchEnvironment(name);
      yield lines;
    }
  },
  async *events(call, environment, signal) {
    for await (const event of call.inner.events(environment, signal)) {
      const shown = await eventFor(call, event);
      if (shown) yield shown;
    }
  },
} satisfies Partial<Rules>;
