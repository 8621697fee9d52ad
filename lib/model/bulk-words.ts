import { describeResources, sumResources } from "./amounts";
import type { BulkSummary, BulkType, Reviewed } from "./bulk";
import { describeMonthly, sumMoney } from "./money";
import { count, enumerate } from "./text";

export const bulkWords: Record<BulkType, { verb: string; after?: string; done: string }> = {
  teardown: { verb: "Tear down", done: "gone" },
  sleep: { verb: "Put", after: " to sleep", done: "put to sleep" },
  extend: { verb: "Extend", done: "extended" },
  redeploy: { verb: "Redeploy", done: "redeployed" },
  recover: { verb: "Recover", done: "recovered" },
};

/** Such as "98 gone, 1 skipped, 1 failed". */
export function describeCounts({ type, counts }: BulkSummary): string {
  const parts = [
    [counts.done, bulkWords[type].done],
    [counts.skipped, "skipped"],
    [counts.failed, "failed"],
    [counts.queued + counts.working, "to go"],
  ] as const;
  return parts.flatMap(([amount, word]) => (amount > 0 ? `${amount.toLocaleString("en")} ${word}` : [])).join(", ");
}

/** Such as "Tear down 3 environments". */
export function describeAction(type: BulkType, environments: number): string {
  const { verb, after = "" } = bulkWords[type];
  return `${verb} ${count(environments, "environment")}${after}`;
}

export function titleOfAction({ type, counts }: BulkSummary): string {
  const total = Object.values(counts).reduce((sum, amount) => sum + amount, 0);
  return describeAction(type, total);
}

/** What a recovery does to one environment's objects. */
export function describeRecovery({ changes, asleep }: Reviewed): string | undefined {
  if (!changes) return undefined;
  const does = changes.length > 0 ? `Would ${enumerate(changes, 8)}.` : "Nothing in it changes.";
  return asleep ? `${does} It goes back to sleep.` : does;
}

/** Sums up a reviewed action in a few sentences. */
export function describeReview(type: BulkType, reviewed: readonly Reviewed[]): string {
  const taken = reviewed.filter(({ stamp }) => stamp !== null);
  const left = reviewed.length - taken.length;
  const requested = sumResources(taken.map((item) => item.requested));
  const freed = type === "sleep" ? { ...requested, storage: 0 } : requested;
  const frees = type === "teardown" || type === "sleep" ? enumerate(describeResources(freed)) : "";
  const money = describeMonthly(sumMoney(taken.map((item) => item.monthlyCost)));
  const where = taken.every((item) => item.monthlyCost) ? "" : " where prices are set";
  const objects = count(taken.flatMap(({ deletes }) => deletes).length, "object");
  const foreign = taken.flatMap((item) => item.foreign ?? []).length;
  const what = `${count(taken.length, "environment")}${type === "teardown" ? `, with ${objects},` : ""}`;
  return [
    taken.length > 0 && `${what} would be ${type === "teardown" ? "deleted" : bulkWords[type].done}.`,
    foreign > 0 && `Offshoot did not make ${foreign.toLocaleString("en")} of those objects.`,
    frees && (money ? `That frees ${money}${where}, an estimate from requests for ${frees}.` : `That frees ${frees}.`),
    left > 0 && `${count(left, "environment")} would be left alone.`,
  ]
    .filter(Boolean)
    .join(" ");
}
