import type { Context } from "@/lib/operations/context";
import { requireStanding } from "@/lib/operations/records";
import { emptyPlan, type Planned } from "@/lib/operations/runner/definition";
import { fewProblems, interruption, type Journal } from "@/lib/operations/runner/journal";
import { storeIntent } from "@/lib/operations/runner/record";
import { startOperation } from "@/lib/operations/runner/runner";
import type { Started } from "@/lib/operations/runner/started";
import { stackOf } from "@/lib/operations/target";
import type { Problem } from "@/lib/model/problem";
import type { SleepRequest } from "@/lib/model/request";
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
  const redactor = await store.redactor(record);
  const { objects, warnings, problems } = await change(cluster, stackOf(record, store.namespace));
  const redacted = (found: Problem): Problem => redactor.problem(found);
  return { objects, warnings: warnings.map(redacted), problems: problems.map(redacted) };
}

export function planSleep(
  journal: Journal,
  record: EnvironmentRecord,
  { reason, cause = "person" }: SleepRequest & { cause?: SleepCause },
): Planned {
  return {
    plan: emptyPlan(record),
    details: { type: "sleep", consents: [], reason },
    firstStep: { name: "apply", detail: "Going to sleep" },
    intend: (locked, operation) =>
      storeIntent(locked, operation, (current) => {
        const sleep = { since: journal.time(), cause, by: operation.actor, failure: deployFailure(current) };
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
    plan: async (locked, journal) => planSleep(journal, await requireStanding(locked, name), { ...request, cause }),
  });
}
