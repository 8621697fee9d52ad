import { applyBrake, isUnusualShare, type Braked } from "@/lib/controllers/brake";
import { endOf, expire, graceOf } from "@/lib/controllers/rules/expiry";
import type { Context } from "@/lib/operations/context";
import { EXPIRED } from "@/lib/model/expiry";
import type { ExpiryConfig } from "@/lib/config/expiry";
import type { BrakeState } from "@/lib/store/brake";
import type { RecordHead } from "@/lib/store/record";

const HOUR_MS = 36e5;
/** A long weekend without a pass. */
const LONGEST_BACKLOG_MS = 4 * 24 * HOUR_MS;
const CLOCK_TOLERANCE_MS = 5 * 60_000;
/** With a clock in doubt, a small installation is stopped too. */
const LEAST_WITH_WRONG_CLOCK = 3;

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

/** Puts all that has expired to the brake together. */
export function brakeExpiries(
  context: Context,
  heads: RecordHead[],
  dryRun: boolean = false,
  watched?: BrakeState,
): Promise<Braked> {
  const { store, clock, projects } = context;
  const now = clock.now();
  const total = heads.filter(({ intent }) => intent !== "deleted").length;
  const candidates = heads.flatMap((head) => {
    const action = expire({ head }, { expiry: projects.expiry }, now);
    return action?.type === "expire" && action.at <= now && !action.passedBrake ? { head, reason: EXPIRED } : [];
  });
  const facts = { total, now, clusterTime: () => store.clusterTime() };
  const unusual = (due: RecordHead[]): Promise<string | undefined> => whyUnusual(due, facts, projects.expiry.brake);
  return applyBrake(context, { name: "expiry", candidates, unusual, dryRun, watched });
}
