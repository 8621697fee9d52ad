import { setImmediate as nextTurn } from "node:timers/promises";
import type { KubeObject } from "@/lib/kube/object";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import type { Prices } from "@/lib/model/money";
import { MAX_USAGE_GROUPS, type UsageGroup, type UsageReport } from "@/lib/model/usage";
import { parseDocument } from "@/lib/store/document-kind";
import { DAY_SECONDS, USAGE, usageDateOf, utcDate, weightOf, type Amounts, type UsageDay } from "@/lib/store/usage";
import { costOfAmounts, toHours, UsageSum } from "./figures";
import { countLabelKeys, usageLinesOf, OTHERS, type GroupKey, type UsageSelection } from "./lines";

/** What is known of one cluster. `name` is absent with no `clusters`. */
export interface UsageSource {
  name?: string;
  prices: Prices | undefined;
  objects: KubeObject[];
  totals: "current" | "lastKnown" | "missing";
}

interface ReportOptions extends UsageSelection {
  since: string;
  now: number;
  daily: number;
}

/** One cluster's day. `measured` and `missed` are seconds. */
interface Part {
  source: UsageSource;
  lines: [GroupKey, Amounts][];
  measured: number;
  missed: number;
}

/** A server writes each minute, so this much of the newest time is on its way, and is no gap. */
const UNWRITTEN_SECONDS = 150;
const MAX_LABEL_KEYS = 50;

/** A day that is damaged or of a newer format counts as not measured. */
function readDay(object: KubeObject | undefined): UsageDay | undefined {
  try {
    return object && parseDocument(USAGE, object).value;
  } catch {
    return undefined;
  }
}

/** The seconds of a day that have passed and were not measured. */
function missedOf(day: UsageDay | undefined, secondsSinceMidnight: number): number {
  const { until = 0, measured = 0 } = day ?? {};
  const passed = secondsSinceMidnight - until < UNWRITTEN_SECONDS ? until : Math.min(secondsSinceMidnight, DAY_SECONDS);
  return Math.max(passed - measured, 0);
}

function largestKeys<Key>(weights: Map<Key, number>, most: number): Key[] {
  return [...weights]
    .sort((a, b) => b[1] - a[1])
    .slice(0, most)
    .map(([key]) => key);
}

/** The named groups in their order, and then the others. */
function groupsOf(parts: Part[], named: Map<GroupKey, number>): UsageGroup[] {
  const sums = new Map<GroupKey, UsageSum>();
  for (const { source, lines } of parts) {
    for (const [key, amounts] of lines) {
      const shown = named.has(key) ? key : OTHERS;
      sums.set(shown, (sums.get(shown) ?? new UsageSum()).add(source.prices, amounts));
    }
  }
  return [...sums]
    .sort(([one], [other]) => (named.get(one) ?? Infinity) - (named.get(other) ?? Infinity))
    .map(([key, sum]) => ({ ...(key === OTHERS ? { name: null, other: true } : { name: key }), ...sum.figures() }));
}

/** Sums up the stored days. It lets other requests in after each. */
export async function usageReport(sources: UsageSource[], options: ReportOptions): Promise<UsageReport> {
  const { by, since, now, daily } = options;
  const stored = sources.map((source) => new Map(source.objects.map((object) => [usageDateOf(object), object])));
  // The cluster's clock may have passed midnight before this one.
  const tomorrow = utcDate(now + DAY_SECONDS * 1000);
  const until = stored.some((days) => days.has(tomorrow)) ? tomorrow : utcDate(now);
  const hasOneCurrency = new Set(sources.map(({ prices }) => prices?.currency)).size === 1;
  const weights = new Map<GroupKey, number>();
  const labelKeys = new Map<string, number>();
  const total = new UsageSum();
  for (const { prices } of sources) total.add(prices, []);

  const dates = new Map<string, Part[]>();
  for (let midnight = Date.parse(since); utcDate(midnight) <= until; midnight += DAY_SECONDS * 1000) {
    const parts = sources.map((source, position): Part => {
      const { name = DEFAULT_CLUSTER, prices } = source;
      const day = readDay(stored[position]?.get(utcDate(midnight)));
      const lines = day ? usageLinesOf(day, name, options) : [];
      if (day) countLabelKeys(labelKeys, day, options);
      for (const [key, amounts] of lines) {
        total.add(prices, amounts);
        const weight = prices && hasOneCurrency ? costOfAmounts(amounts, prices) : weightOf(amounts);
        if (key !== OTHERS) weights.set(key, (weights.get(key) ?? 0) + weight);
      }
      return {
        source,
        lines,
        measured: day?.measured ?? 0,
        missed: missedOf(day, Math.floor((now - midnight) / 1000)),
      };
    });
    dates.set(utcDate(midnight), parts);
    await nextTurn();
  }

  const ranked = largestKeys(weights, MAX_USAGE_GROUPS).map((key, rank) => [key, rank] as const);
  const namedDaily = new Map(ranked.slice(0, daily));
  const days: UsageReport["days"] = [];
  for (const [date, parts] of dates) {
    const most = (of: "measured" | "missed"): number => toHours(Math.max(0, ...parts.map((part) => part[of])));
    days.push({
      date,
      measuredHours: most("measured"),
      notMeasuredHours: most("missed"),
      groups: groupsOf(parts, namedDaily),
    });
    await nextTurn();
  }
  const all = [...dates.values()].flat();
  const clusters = sources.map((source) => ({
    name: source.name ?? DEFAULT_CLUSTER,
    notMeasuredHours: toHours(all.reduce((sum, part) => sum + (part.source === source ? part.missed : 0), 0)),
    priced: source.prices !== undefined,
    totals: source.totals,
  }));
  return {
    by,
    since,
    until,
    total: total.figures(),
    groups: groupsOf(all, new Map(ranked)),
    days,
    notMeasuredHours: Math.max(0, ...clusters.map(({ notMeasuredHours }) => notMeasuredHours)),
    labelKeys: largestKeys(labelKeys, MAX_LABEL_KEYS),
    ...(sources.some(({ name }) => name !== undefined) && { clusters }),
  };
}
