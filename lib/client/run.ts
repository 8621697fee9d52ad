import { withCluster } from "@/lib/model/cluster-names";
import type { EnvironmentState } from "@/lib/model/environment";
import { OffshootError, toOffshootError } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import type { Plan } from "@/lib/model/plan";
import type { Command, Result, Wait } from "@/lib/model/request";
import type { RunEvent } from "@/lib/model/run-event";
import type { RunOptions } from "@/lib/model/service";
import { withTestsEnded } from "@/lib/model/tests-ended";
import { isWriting } from "@/lib/model/writing";
import type { Endpoint } from "./endpoint";
import { unreachable } from "./errors";
import { reconnectingEvents } from "./events";
import { commandCall } from "./calls";

const LONGEST_OUTAGE_MS = 120_000;

function lostTrack({ environment }: Operation, reason: string): OffshootError {
  return new OffshootError({
    class: "unavailable",
    code: "interrupted",
    message: `The operation on ${environment} has started, but its end is not known. ${reason}`,
    fix: `See where it stands with \`offshoot status ${environment}\`.`,
  });
}

/** The operation as it ended. If the server that followed it is gone, the environment's status decides. */
function ending(state: EnvironmentState, started: Operation, wait: Wait): Operation | undefined {
  const operation = state.operations.find(({ id }) => id === started.id);
  if (!operation || (operation.outcome !== "running" && operation.outcome !== "applied")) return operation;
  const isHeld = state.status === "deleting" && state.problems.length > 0;
  if (state.status === "failed" || isHeld) return { ...operation, outcome: "failed", problems: state.problems };
  if (isWriting(operation)) return undefined;
  if (state.status === "ready" || state.status === "deleted") return { ...operation, outcome: state.status };
  return wait === "applied" ? operation : undefined;
}

/** A deploy that is ready ends with its tests. Undefined while they are due or running. */
function afterTests(deployed: Result, { status, revision, tests, testRun }: EnvironmentState): Result | undefined {
  const { outcome, revision: own = revision } = deployed.operation;
  if (outcome !== "ready" || own !== revision || !tests || tests === "idle") return deployed;
  if (tests === "due") return status === "ready" ? undefined : deployed;
  if (tests === "running") return undefined;
  return withTestsEnded(deployed, { outcome: tests, tests: testRun?.results, problems: testRun?.problems ?? [] });
}

/** Picks an operation up again from its record, through whichever server answers. */
async function resume(
  endpoint: Endpoint,
  { type }: Command,
  plan: Plan,
  started: Operation,
  options: RunOptions,
): Promise<Result> {
  const { wait, onProgress, signal = new AbortController().signal } = options;
  let lostAt: number | undefined;
  for await (const event of reconnectingEvents(endpoint, withCluster(started.environment, plan.cluster), signal)) {
    if (event.type === "connection" && !event.connection.connected) {
      lostAt ??= Date.now();
      if (Date.now() - lostAt > LONGEST_OUTAGE_MS) throw lostTrack(started, event.connection.message ?? "");
      continue;
    }
    lostAt = undefined;
    if (!("state" in event) || !event.state) continue;
    const { status, revision, url, problems } = event.state;
    onProgress?.({ type: "rollout", state: event.state });
    const operation = ending(event.state, started, wait);
    if (!operation) continue;
    const causes = operation.problems.length > 0 ? operation.problems : problems;
    const ended = { ...plan, status, revision, url, problems: causes, operation };
    const awaitsTests = wait === "ready" && (type === "deploy" || type === "redeploy");
    const result = awaitsTests ? afterTests(ended, event.state) : ended;
    if (result) return result;
  }
  throw signal.reason;
}

/** The answer is a stream with a heartbeat, so no timeout of a client or a proxy ends a long wait. */
export async function runCommand(endpoint: Endpoint, command: Command, options: RunOptions): Promise<Result> {
  const { wait, onProgress, signal } = options;
  const call = commandCall(command);
  const waiting = { ...call, query: { ...call.query, wait }, signal };
  let plan: Plan | undefined;
  let started: Operation | undefined;
  try {
    for await (const event of endpoint.events<Exclude<RunEvent, { type: "error" }>>(waiting)) {
      if (event.type === "result") return event.result;
      if (event.type === "plan") plan = event.plan;
      if (event.type === "started") started = event.operation;
      else onProgress?.(event);
    }
    throw unreachable(endpoint.server, new Error("it ended the stream"));
  } catch (error) {
    if (signal?.aborted || !plan || !started || toOffshootError(error).class !== "unavailable") throw error;
    return resume(endpoint, command, plan, started, options);
  }
}
