import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { OffshootError } from "@/lib/model/error";
import { describeKept, KEPT_OBJECT, keptObjectsOf, type Plan } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { isSameJson } from "@/lib/store/document";
import type { EnvironmentRecord } from "@/lib/store/record";

/** Why a teardown that nobody has agreed to for this very environment must not go ahead, if so. */
export function keptObjection(plan: Plan): Problem | undefined {
  const [first] = keptObjectsOf(plan);
  const message = `${plan.environment} was left alone. ${describeKept(plan)}`;
  return first && problem({ code: KEPT_OBJECT, object: first.object, message, fix: first.fix });
}

/** Stops an unattended or bulk teardown that would take a kept object. The record and the activity say so, once. */
export async function refuseToTakeKept(
  locked: Context,
  record: EnvironmentRecord,
  plan: Plan,
  reason: string | undefined,
): Promise<void> {
  const objection = locked.guard && keptObjection(plan);
  if (!objection) return;
  const { name, deployedAt, expiresAt } = record;
  const teardownStopped = { problem: objection, deployedAt, expiresAt };
  if (!isSameJson(record.teardownStopped, teardownStopped)) {
    await locked.store.update(name, (current) => ({ ...current, teardownStopped }));
    recordActivity(locked, record, { action: "teardown", reason, outcome: "skipped", detail: objection.message });
  }
  const { code, message, fix } = objection;
  throw new OffshootError({ class: "blocked", code, message, fix, problems: [objection] });
}
