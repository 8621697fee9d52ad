import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { checkGuard } from "@/lib/operations/runner/guard";
import { requestIdOf } from "@/lib/operations/runner/replay";
import { noSuchEnvironment, refuseIfTornDown } from "@/lib/operations/records";
import { parseDuration } from "@/lib/model/duration";
import { renewedExpiry, type ExtendRequest } from "@/lib/model/expiry";
import { checkEnvironmentName } from "@/lib/sources/names";
import type { EnvironmentRecord } from "@/lib/store/record";

const FURTHEST_MS = parseDuration("3650d");
const REQUESTS_KEPT = 10;

/**
 * Changes the record of an environment that is not on its way out. It takes no Lease, so it never waits for a deploy:
 * a guarded operation checks its guard again in the very write that starts it.
 */
export async function changeStanding(
  context: Context,
  name: string,
  change: (record: EnvironmentRecord) => EnvironmentRecord | undefined,
): Promise<{ record: EnvironmentRecord; changed: boolean }> {
  checkEnvironmentName(name);
  let changed = false;
  const record = await context.store.update(name, (current) => {
    refuseIfTornDown(current);
    if (context.guard) checkGuard(context.guard, current, context.clock.now());
    const next = change(current);
    changed = next !== undefined;
    return next;
  });
  if (!record) throw noSuchEnvironment(name);
  return { record, changed };
}

/** One that has no lifetime stays as it is. */
export async function extend(context: Context, name: string, { by }: ExtendRequest = {}): Promise<EnvironmentRecord> {
  const added = by === undefined ? undefined : parseDuration(by);
  const request = await requestIdOf(context, { extend: name, by });
  const { record, changed } = await changeStanding(context, name, (current) => {
    const { extendRequests: earlier = [] } = current;
    if (current.expiresAt === null || (request && earlier.includes(request))) return undefined;
    const now = context.clock.now();
    const expiresAt =
      added === undefined
        ? renewedExpiry(current, now)
        : new Date(Math.min(Math.max(now, Date.parse(current.expiresAt)) + added, now + FURTHEST_MS)).toISOString();
    const extendRequests = request ? [request, ...earlier].slice(0, REQUESTS_KEPT) : current.extendRequests;
    return expiresAt === current.expiresAt ? undefined : { ...current, expiresAt, extendRequests };
  });
  if (changed) recordActivity(context, record, { action: "extend", detail: `Expires ${record.expiresAt}` });
  return record;
}
