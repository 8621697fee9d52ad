import { describeUnpriced, formatMoney } from "./money";
import { count, enumerate } from "./text";
import type { UsageFigures, UsageGroup, UsageReport } from "./usage";

/** "project", or a label's key. */
export function groupingNoun(by: string): string {
  return by.replace(/^label:/, "");
}

export function groupTitle({ name, other }: Pick<UsageGroup, "name" | "other">, by: string): string {
  return other ? "(others)" : (name ?? `(no ${groupingNoun(by)})`);
}

/** "1,204", "12.5", "0.03". */
export function formatHours(hours: number): string {
  const digits = hours < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: hours < 100 ? 1 : 0 };
  return hours.toLocaleString("en", digits);
}

/** "2 days and 3 hours", "40 minutes". */
export function describeSpan(hours: number): string {
  const minutes = Math.round(hours * 60);
  if (minutes === 0) return "under a minute";
  if (minutes < 120) return count(minutes, "minute");
  const whole = Math.round(hours);
  const parts = [whole >= 24 && count(Math.floor(whole / 24), "day"), whole % 24 > 0 && count(whole % 24, "hour")];
  return enumerate(parts.filter((part) => part !== false));
}

/** Such as "12 core-hours and 30 GiB-hours of memory, about $0.48". Undefined if sleep saved nothing. */
export function describeSaved({ coreHours, memoryGiBHours, cost }: UsageFigures["saved"]): string | undefined {
  if (coreHours + memoryGiBHours === 0) return undefined;
  const amounts = `${formatHours(coreHours)} core-hours and ${formatHours(memoryGiBHours)} GiB-hours of memory`;
  return cost ? `${amounts}, about ${formatMoney(cost)}` : amounts;
}

/** What the figures leave out, a sentence each. */
export function usageCaveats({ clusters, notMeasuredHours, total }: UsageReport): string[] {
  const where = (test: (cluster: NonNullable<typeof clusters>[number]) => boolean): string =>
    enumerate(clusters?.filter(test).map(({ name }) => name) ?? []);
  const gaps = (clusters ?? [{ name: "", notMeasuredHours, totals: "current" }])
    .filter((each) => each.notMeasuredHours > 0 && each.totals !== "missing")
    .map((each) => describeSpan(each.notMeasuredHours) + (each.name && ` in ${each.name}`));
  const missing = where(({ totals }) => totals === "missing");
  const lastKnown = where(({ totals }) => totals === "lastKnown");
  const unpriced = total.cost && clusters?.filter(({ priced }) => !priced).map(({ name }) => name);
  return [
    missing && `The figures leave out ${missing}, whose totals cannot be read now.`,
    lastKnown && `The figures of ${lastKnown} are as last known.`,
    gaps.length > 0 && `Not measured: ${gaps.join("; ")}, when no server ran or reached the cluster.`,
    describeUnpriced(unpriced),
  ].filter((sentence): sentence is string => Boolean(sentence));
}
