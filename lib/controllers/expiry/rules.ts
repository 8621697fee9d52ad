import { isUnusualShare } from "@/lib/controllers/brake";
import { parseDuration } from "@/lib/model/duration";
import { EXPIRED, isExpired, type Ending } from "@/lib/model/expiry";
import { isWriting } from "@/lib/model/writing";
import type { ExpiryConfig } from "@/lib/config/expiry";
import type { RecordHead } from "@/lib/store/record";

const HOUR_MS = 36e5;
/** A long weekend without a pass. */
const LONGEST_BACKLOG_MS = 4 * 24 * HOUR_MS;
const CLOCK_TOLERANCE_MS = 5 * 60_000;
/** With a clock in doubt, a small installation is stopped too. */
const LEAST_WITH_WRONG_CLOCK = 3;

/** The last sleep of an environment that has expired. A renewal ends it, by changing the expiry. */
export function graceOf({ grace, expiresAt }: RecordHead): RecordHead["grace"] {
  return grace?.of === expiresAt ? grace : undefined;
}

/** When expiry next acts on an environment. NaN if it never will. */
function endOf(head: RecordHead): number {
  if (head.pin || head.intent === "deleting" || head.intent === "deleted") return NaN;
  const end = Date.parse(graceOf(head)?.until ?? head.expiresAt ?? "");
  return head.hold ? Math.max(end, Date.parse(head.hold.until)) : end;
}

export function isDue(head: RecordHead, now: number): boolean {
  return endOf(head) <= now;
}

/** Its last sleep has begun, and the process that began it did not get as far as stopping it. */
export function shouldBeAsleep(head: RecordHead, now: number): boolean {
  return head.intent === "running" && graceOf(head) !== undefined && isExpired(head, now) && !isDue(head, now);
}

/** Expiry's own teardown did not get through its writes. One that the cluster refused is tried again each hour. */
export function isUnfinished({ intent, operations: [last] }: RecordHead, now: number): boolean {
  if (intent !== "deleting" || last?.type !== "teardown" || !last.reason?.startsWith(EXPIRED)) return false;
  if (isWriting(last)) return true;
  if (last.outcome !== "failed" || last.steps.some(({ name }) => name === "follow")) return false;
  return last.problems[0]?.code === "interrupted" || now - Date.parse(last.startedAt) > HOUR_MS;
}

/** A short lifetime is warned of at its half, or its owner would hear of the end with the launch. */
export function endingOf(head: RecordHead, now: number, { warnBefore }: ExpiryConfig): Ending | undefined {
  const end = endOf(head);
  const expired = graceOf(head) !== undefined;
  const notice = expired ? Infinity : Math.min(warnBefore, head.ttl ? parseDuration(head.ttl) / 2 : Infinity);
  if (warnBefore === 0 || !(end > now && end - now <= notice)) return undefined;
  const { name, project, branch, owner } = head;
  return { name, project, branch, owner, endsAt: new Date(end).toISOString(), expired };
}

function mostWithin(times: number[], span: number): number {
  const sorted = times.toSorted((a, b) => a - b);
  let first = 0;
  return sorted.reduce((most, time, position) => {
    while (time - (sorted[first] ?? time) > span) first++;
    return Math.max(most, position - first + 1);
  }, 0);
}

/**
 * Why a pass over `due` should stop. A backlog that built up hour by hour over a few days is an ordinary Monday, and so
 * is the end of many last sleeps, each of which has passed the brake once. A wrong clock looks the same, which is why
 * the cluster's is asked.
 */
export async function whyUnusual(
  due: RecordHead[],
  facts: { total: number; now: number; clusterTime(): Promise<number> },
  brake: ExpiryConfig["brake"],
): Promise<string | undefined> {
  const { total, now } = facts;
  const atLeast = Math.min(brake.atLeast, LEAST_WITH_WRONG_CLOCK);
  if (!isUnusualShare(due.length, total, { ...brake, atLeast })) return undefined;
  const many = `${due.length} of ${total} environments were due in one pass`;
  const witness = await facts.clusterTime();
  if (now - witness > CLOCK_TOLERANCE_MS) {
    const [ours, theirs] = [now, witness].map((time) => new Date(time).toISOString());
    return `${many}, and Offshoot's clock (${ours}) was ahead of the cluster's (${theirs}).`;
  }
  if (!isUnusualShare(due.length, total, brake)) return undefined;
  if (due.some((head) => now - endOf(head) > LONGEST_BACKLOG_MS)) return `${many}, some for more than 4 days.`;
  const together = mostWithin(due.filter((head) => !graceOf(head)).map(endOf), HOUR_MS);
  if (!isUnusualShare(together, total, brake)) return undefined;
  return `${together} of ${total} environments expired within one hour.`;
}
