import { isDeepStrictEqual } from "node:util";
import type { Context } from "@/lib/operations/context";
import { keepChecking } from "@/lib/operations/checks/run";
import { watchEnvironment } from "@/lib/operations/indexed";
import type { Followed } from "@/lib/operations/runner/definition";
import { noSuchEnvironment } from "@/lib/operations/records";
import { Remediation } from "./remediation";
import type { LiveIndex } from "@/lib/live/live-index";
import { removedState } from "@/lib/live/status";
import type { EnvironmentState } from "@/lib/model/environment";
import type { Operation } from "@/lib/model/operation";
import { countReady } from "@/lib/model/text";
import { lastChangeOf } from "@/lib/model/writing";

interface RolloutEnd {
  outcome: "ready" | "failed" | "superseded";
  state: EnvironmentState;
}

/** How long a failure waits for the last of its evidence, such as a log. */
const EVIDENCE_MS = 15_000;
/** How long a follower outlasts a lost cluster. */
const OUTAGE_MS = 60_000;

function outcomeOf(index: LiveIndex, state: EnvironmentState, operationId: string): RolloutEnd["outcome"] | undefined {
  const view = index.view(state.name);
  if (!view) return "failed";
  const { id = operationId } = lastChangeOf(view.head) ?? {};
  if (id !== operationId || view.head.intent !== "running") return "superseded";
  if (index.error) return undefined;
  return state.status === "ready" || state.status === "failed" ? state.status : undefined;
}

/** Follows an operation's rollout until it is ready or has failed, or a newer operation starts. It holds no lock. */
export async function followRollout(context: Context, name: string, operationId: string): Promise<RolloutEnd> {
  const { index, stored, close } = await watchEnvironment(context, name);
  const remediation = new Remediation(context);
  const stopChecking = keepChecking(context, index, name);
  let changed = false;
  const stopListening = index.onChange((which) => (changed ||= which === name));
  let last: EnvironmentState | undefined;
  let failedSince: number | undefined;
  let lostSince: number | undefined;
  try {
    for (;;) {
      changed = false;
      const now = performance.now();
      lostSince = index.error && (lostSince ?? now);
      if (now - (lostSince ?? now) > OUTAGE_MS) throw index.error;

      const state = index.state(name);
      if (state && index.hasSeen(name, stored.metadata.resourceVersion ?? "")) {
        const view = index.view(name);
        const outcome = outcomeOf(index, state, operationId);
        if (outcome === "superseded") return { outcome, state };
        failedSince = outcome === "failed" ? (failedSince ?? now) : undefined;
        const isFinal = index.isSettled(name) || now - (failedSince ?? now) > EVIDENCE_MS;
        if (view?.assessment && !isDeepStrictEqual(state, last)) context.report({ type: "rollout", state });
        last = state;
        const remedied = view && remediation.apply(view);
        if (outcome && isFinal) {
          await remedied;
          return { outcome, state };
        }
      } else if (!state && last) {
        return { outcome: "superseded", state: removedState(last) };
      } else if (!state && !index.error && !(await context.store.read(name))) {
        throw noSuchEnvironment(name);
      }
      await index.until(() => changed, context.signal, 1000);
    }
  } finally {
    stopChecking();
    stopListening();
    close();
  }
}

/** The `follow` of an operation that starts workloads. */
export async function followToVerdict(context: Context, { environment, id }: Operation): Promise<Followed> {
  const { outcome, state } = await followRollout(context, environment, id);
  const { status, workloads, warnings } = state;
  if (outcome === "superseded") return { outcome, status, detail: "A newer operation took over", problems: [] };
  const detail = workloads.length > 0 ? countReady(workloads) : "Nothing to wait for";
  return { outcome, status, detail, problems: outcome === "failed" ? state.problems : [], warnings };
}
