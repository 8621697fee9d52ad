import { OPENED_GRACE_MS, OPENED_WRITE_MS, renewedExpiry } from "@/lib/model/expiry";
import type { Context } from "@/lib/operations/context";
import { amendRecord } from "@/lib/operations/runner/amend";
import type { EnvironmentRecord, RecordHead } from "@/lib/store/record";

/** How long a request at the time `at` has to wait to be stored. Undefined if the record says as much already. */
export function untilOpenedIsDue({ opened }: RecordHead, at: number, now: number): number | undefined {
  if (!opened) return 0;
  return Date.parse(opened.at) >= at ? undefined : Math.max(0, Date.parse(opened.writtenAt) + OPENED_WRITE_MS - now);
}

function withOpened(record: EnvironmentRecord, at: number, now: number): EnvironmentRecord {
  const latest = (time: string | undefined, other: number): string =>
    new Date(Math.max(Date.parse(time ?? "") || 0, other)).toISOString();
  const renewed = renewedExpiry(record, at);
  return {
    ...record,
    opened: { at: new Date(at).toISOString(), writtenAt: new Date(now).toISOString() },
    usedAt: latest(record.usedAt, at),
    expiresAt: renewed && latest(renewed, now + OPENED_GRACE_MS),
  };
}

/** Counts a request that the gate admitted as use, unless any server has done so in the last minute. */
export async function noteOpened(context: Context, name: string, at: number): Promise<RecordHead> {
  const change = (record: EnvironmentRecord, now: number): EnvironmentRecord | undefined =>
    untilOpenedIsDue(record, at, now) === 0 ? withOpened(record, at, now) : undefined;
  return (await amendRecord(context, name, { change })).record;
}
