import type { Context } from "@/lib/operations/context";
import { parseDuration } from "@/lib/model/duration";
import { renewedExpiry, type ExtendRequest } from "@/lib/model/expiry";
import type { EnvironmentRecord } from "@/lib/store/record";
import { amendRecord } from "@/lib/operations/runner/amend";
import type { Visit } from "@/lib/model/sleep";

const FURTHEST_MS = parseDuration("3650d");

/** Several tabs that open at once write the record once. */
const SAME_VISIT_MS = 5000;

/** An environment that has no lifetime stays as it is. */
export async function extend(context: Context, name: string, { by }: ExtendRequest = {}): Promise<EnvironmentRecord> {
  const added = by === undefined ? undefined : parseDuration(by);
  const { record } = await amendRecord(context, name, {
    request: ["extend", by],
    permission: () => "keep",
    change(current, now) {
      if (current.expiresAt === null) return undefined;
      const expiresAt =
        added === undefined
          ? renewedExpiry(current, now)
          : new Date(Math.min(Math.max(now, Date.parse(current.expiresAt)) + added, now + FURTHEST_MS)).toISOString();
      return expiresAt === current.expiresAt ? undefined : { ...current, expiresAt };
    },
    activity: (_before, { expiresAt }) => ({ action: "extend", detail: `Expires ${expiresAt}` }),
  });
  return record;
}

function visited(record: EnvironmentRecord, now: number): EnvironmentRecord | undefined {
  const expiresAt = renewedExpiry(record, now);
  const isRecent = (time: string | null | undefined, latest: number): boolean =>
    Math.abs(latest - Date.parse(time ?? "")) < SAME_VISIT_MS;
  const isRenewed = expiresAt === null || isRecent(record.expiresAt, Date.parse(expiresAt));
  if (isRenewed && isRecent(record.usedAt, now)) return undefined;
  return { ...record, expiresAt, usedAt: new Date(now).toISOString() };
}

/** Somebody has opened the environment's link: it counts as used, and its lifetime starts again. */
export async function visit(context: Context, name: string): Promise<Visit> {
  const { record } = await amendRecord(context, name, { permission: () => "wake", change: visited });
  if (record.intent === "sleeping") return { asleep: true };
  const halfAwake = record.sleep !== undefined && record.operations[0]?.type === "wake";
  return { asleep: halfAwake && !(await context.store.isLocked(name)) };
}
