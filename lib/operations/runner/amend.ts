import type { EnvironmentRecord, RecordHead } from "@/lib/store/record";
import type { Permission } from "@/lib/model/access";
import { type ActivityDetails, recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { checkEnvironmentName } from "@/lib/sources/names";
import { requireOnEnvironment } from "@/lib/operations/permit";
import { refuseIfTornDown, noSuchEnvironment } from "@/lib/operations/records";
import { requestIdOf } from "./replay";
import { checkRecord } from "./guard";

/** How many requests with an idempotency key a record remembers. */
const REQUESTS_KEPT = 20;

/** A change of a record that touches no live object. */
export interface Amendment {
  /** Gives undefined if there is nothing to change, and throws a refusal. It may be called more than once. */
  change(record: EnvironmentRecord, now: number): EnvironmentRecord | undefined;
  /** What the actor needs on the version of the record that is changed. */
  permission?(record: EnvironmentRecord, now: number): Permission;
  /** What was asked for. With it, a repeat of a request that has an idempotency key changes nothing. */
  request?: unknown;
  activity?(before: EnvironmentRecord, after: EnvironmentRecord): ActivityDetails;
}

export function isApplied({ appliedRequests = [] }: RecordHead, requestId: string | undefined): boolean {
  return requestId !== undefined && appliedRequests.includes(requestId);
}

export function withApplied(record: EnvironmentRecord, requestId: string | undefined): EnvironmentRecord {
  if (!requestId) return record;
  return { ...record, appliedRequests: [requestId, ...(record.appliedRequests ?? [])].slice(0, REQUESTS_KEPT) };
}

/**
 * Authorises, guards and changes a record in one compare-and-swap. It takes no Lease, so it never waits for a deploy: a
 * guarded operation checks its guard again in the write that starts it.
 */
export async function amendRecord(
  context: Context,
  name: string,
  { change, permission, request, activity }: Amendment,
): Promise<{ record: EnvironmentRecord; changed: boolean }> {
  checkEnvironmentName(name);
  const requestId = request === undefined ? undefined : await requestIdOf(context, [name, request]);
  let replaced: EnvironmentRecord | undefined;
  const record = await context.store.update(name, (current) => {
    const now = context.clock.now();
    replaced = undefined;
    if (isApplied(current, requestId)) return undefined;
    if (permission) requireOnEnvironment(context.actor, permission(current, now), name, current);
    refuseIfTornDown(current);
    checkRecord(context, name, current);
    const next = change(current, now);
    replaced = next && current;
    return next && withApplied(next, requestId);
  });
  if (!record) throw noSuchEnvironment(name);
  if (replaced && activity) recordActivity(context, record, activity(replaced, record));
  return { record, changed: replaced !== undefined };
}
