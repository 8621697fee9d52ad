import { splitQualifiedName } from "@/lib/model/cluster-names";
import type { Environment, EnvironmentState } from "@/lib/model/environment";
import type { StreamEvent } from "@/lib/model/stream";
import { clusterField, clusterNameOf, clusterOf, inEachCluster, outageOf } from "@/lib/operations/clusters";
import { contextFor, type Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import { events } from "./list";
import { locateEnvironment } from "./locate";

/** A state with what the list says of its cluster. */
export function withClusterMarks<State extends Environment>(context: Context, state: State): State {
  const ambiguous = context.fleet?.list?.row(state.name, clusterOf(context))?.ambiguous;
  return {
    ...state,
    ...clusterField(context),
    ...(outageOf(context) && { lastKnown: true }),
    ...(ambiguous && { ambiguous }),
  };
}

/** Of a cluster that has not been read since the server started, there is only the row. */
function storedState(context: Context, name: string): EnvironmentState | undefined {
  const row = context.fleet?.list?.row(name, clusterOf(context));
  return row && { ...row, problems: [], warnings: [], workloads: [], pods: [], timeline: [], operations: [] };
}

/** A state follows each change of the connection, since that decides whether it is only last known. */
async function* eventsThere(context: Context, name: string): AsyncGenerator<StreamEvent> {
  for await (const event of events(context, name)) {
    if (event.type === "row" || !clusterOf(context)) yield event;
    else if (event.type === "connection") {
      yield event;
      const state = context.index?.loaded ? context.index.state(name) : undefined;
      if (state) yield { type: "state", state: withClusterMarks(context, state) };
    } else {
      const state = event.state === undefined ? storedState(context, name) : event.state;
      yield state ? { ...event, state: withClusterMarks(context, state) } : event;
    }
  }
}

/** One environment's stream. If a name that is nowhere is launched in another cluster, it goes on there with a snapshot. */
export async function* environmentEvents(caller: Context, given: string): AsyncGenerator<StreamEvent> {
  const list = splitQualifiedName(given).cluster === undefined ? caller.fleet?.list : undefined;
  for (let moved = true; moved && !caller.signal.aborted;) {
    const { context, name } = await locateEnvironment(caller, given);
    const moving = new AbortController();
    const isIn = (member: Context): boolean => {
      const row = list?.rowsOf(clusterNameOf(member))?.get(name);
      return row !== undefined && actorMay(caller.actor, "read", row);
    };
    const stopListening = list?.onChange((changed) => {
      if (changed === name && !isIn(context) && inEachCluster(caller).some(isIn)) moving.abort();
    });
    try {
      yield* eventsThere(contextFor(context, caller.actor, AbortSignal.any([caller.signal, moving.signal])), name);
    } finally {
      stopListening?.();
    }
    moved = moving.signal.aborted;
  }
}
