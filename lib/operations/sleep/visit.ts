import type { Context } from "@/lib/operations/context";
import { changeStanding } from "@/lib/operations/lifetime/lifetime";
import { renewedExpiry } from "@/lib/model/expiry";
import type { Visit } from "@/lib/model/sleep";

/** Several tabs that open at once write the record once. */
const SAME_VISIT_MS = 5000;

/** Somebody has opened the environment's link: it counts as used, and its lifetime starts again. */
export async function visit(context: Context, name: string): Promise<Visit> {
  const now = context.clock.now();
  const { record } = await changeStanding(context, name, (current) => {
    const expiresAt = renewedExpiry(current, now);
    const isRecent = (time: string | null | undefined, latest: number): boolean =>
      Math.abs(latest - Date.parse(time ?? "")) < SAME_VISIT_MS;
    const isRenewed = expiresAt === null || isRecent(current.expiresAt, Date.parse(expiresAt));
    if (isRenewed && isRecent(current.usedAt, now)) return undefined;
    return { ...current, expiresAt, usedAt: new Date(now).toISOString() };
  });
  if (record.intent === "sleeping") return { asleep: true };
  const halfAwake = record.sleep !== undefined && record.operations[0]?.type === "wake";
  return { asleep: halfAwake && !(await context.store.isLocked(name)) };
}
