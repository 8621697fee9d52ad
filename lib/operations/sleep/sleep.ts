import type { Context } from "@/lib/operations/context";
import { requireStanding } from "@/lib/operations/records";
import { emptyPlan, type Planned } from "@/lib/operations/runner/definition";
import { fewProblems, interruption, type Journal } from "@/lib/operations/runner/journal";
import { storeIntent } from "@/lib/operations/runner/record";
import { startOperation } from "@/lib/operations/runner/runner";
import type { Started } from "@/lib/operations/runner/started";
import { stackOf } from "@/lib/operations/target";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { requestedByAll } from "@/lib/kube/requests";
import { POD } from "@/lib/live/kind-informers";
import { namespacesOf } from "@/lib/live/object-cache";
import type { Problem } from "@/lib/model/problem";
import type { SleepRequest } from "@/lib/model/request";
import type { Resources } from "@/lib/model/resources";
import type { SleepCause } from "@/lib/model/sleep";
import { count } from "@/lib/model/text";
import { isChanging } from "@/lib/model/writing";
import { sleepStack, type SwitchedStack } from "@/lib/stack/sleep/sleep-stack";
import type { EnvironmentRecord } from "@/lib/store/record";

/** Why the last deploy failed. Sleeping and waking mend nothing, so it is shown again afterwards. */
export function deployFailure({ operations: [last], sleep, failure }: EnvironmentRecord): Problem[] {
  if (sleep && (last?.type === "sleep" || last?.type === "wake")) return sleep.failure;
  return last && isChanging(last) ? [interruption] : failure;
}

/** Runs `sleepStack` or `wakeStack`, and hides secret parameters in what it reports. */
export async function switchStack(
  { cluster, store }: Context,
  record: EnvironmentRecord,
  change: typeof sleepStack,
): Promise<SwitchedStack> {
  const redactor = await store.revisions.redactor(record);
  const { objects, warnings, problems } = await change(cluster, stackOf(record, store.namespace));
  const redacted = (found: Problem): Problem => redactor.problem(found);
  return { objects, warnings: warnings.map(redacted), problems: problems.map(redacted) };
}

/**
 * What its pods request before it sleeps. They have what a LimitRange or a webhook added, which their templates lack.
 * A pod that ends by itself or is on its way out is no saving.
 */
async function requestedAwake({ cluster }: Context, record: EnvironmentRecord): Promise<Resources | undefined> {
  if (record.sleep?.awake || record.intent === "sleeping") return record.sleep?.awake;
  const labelSelector = `${labelKeys.environment}=${record.name}`;
  const lists = await Promise.all(
    namespacesOf(record).map((namespace) => cluster.list(POD, { namespace, labelSelector }).catch(unless(403))),
  );
  const lasting = lists
    .flatMap((pods) => pods ?? [])
    .filter(({ metadata }) => !metadata.deletionTimestamp && metadata.ownerReferences?.[0]?.kind !== "Job");
  return requestedByAll(lasting);
}

export function planSleep(
  journal: Journal,
  record: EnvironmentRecord,
  { reason, cause = "person", awake }: SleepRequest & { cause?: SleepCause; awake?: Resources },
): Planned {
  return {
    plan: emptyPlan(record),
    details: { type: "sleep", consents: [], reason },
    firstStep: { name: "apply", detail: "Going to sleep" },
    intend: (locked, operation) =>
      storeIntent(locked, operation, (current) => {
        const sleep = { since: journal.time(), cause, by: operation.actor, failure: deployFailure(current), awake };
        return operation.resumed ? current : { ...current, intent: "sleeping", sleep, failure: [] };
      }),
    async act(acting) {
      const { objects, warnings, problems } = await switchStack(acting, record, sleepStack);
      journal.note("apply", problems.length > 0 ? "failed" : "done", `Stopped ${count(objects.length, "workload")}`);
      const change = (current: EnvironmentRecord): EnvironmentRecord => ({
        ...current,
        sleep: current.sleep && { ...current.sleep, warnings: fewProblems(warnings) },
      });
      return { problems, warnings, outcome: "sleeping", change };
    },
  };
}

/** One that sleeps already is gone through again, which finishes an interrupted sleep, and takes the new cause. */
export async function beginSleep(
  context: Context,
  name: string,
  request: SleepRequest = {},
  cause?: SleepCause,
): Promise<Started> {
  await requireStanding(context, name);
  return startOperation(context, {
    environment: name,
    async plan(locked, journal) {
      const record = await requireStanding(locked, name);
      return planSleep(journal, record, { ...request, cause, awake: await requestedAwake(locked, record) });
    },
  });
}
