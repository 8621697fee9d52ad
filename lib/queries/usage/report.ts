import { setImmediate as nextTurn } from "node:timers/promises";
import type { KubeObject } from "@/lib/kube/object";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import type { Prices } from "@/lib/model/money";
import { MAX_USAGE_GROUPS, type UsageReport } from "@/lib/model/usage";
import { parseDocument } from "@/lib/store/document-kind";
import { DAY_SECONDS, USAGE, usageDateOf, utcDate, weightOf, type Amounts, type UsageDay } from "@/lib/store/usage";
import { costOfAmounts, GroupSums, toHours, UsageSum } from "./figures";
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

/** One cluster's day. */
interface Part {
  source: UsageSource;
  lines: [GroupKey, Amounts][];
  day: UsageDay | undefined;
}

/** A server writes each minute, so this much of the newest time is on its way, and is no gap. */
const UNWRITTEN_SECONDS = 150;
const MAX_LABEL_KEYS = 50;
/** Of days times the groups that each names. */
const MAX_DAILY_ROWS = 100_000;
const DAY_MS = DAY_SECONDS * 1000;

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

/** Unpacks one day at a time, and lets other requests in after each. */
async function* daysOf(
  sources: UsageSource[],
  dates: string[],
  selection: UsageSelection,
): AsyncGenerator<[string, Part[]]> {
  const stored = sources.map((source) => new Map(source.objects.map((object) => [usageDateOf(object), object])));
  for (const date of dates) {
    const parts = sources.map((source, position): Part => {
      const day = readDay(stored[position]?.get(date));
      return { source, day, lines: day ? usageLinesOf(day, source.name ?? DEFAULT_CLUSTER, selection) : [] };
    });
    yield [date, parts];
    await nextTurn();
  }
}

function datesOf(sources: UsageSource[], { since, now }: ReportOptions): string[] {
  // A cluster's clock may have passed midnight before this one.
  const tomorrow = utcDate(now + DAY_MS);
  const isAhead = sources.some(({ objects }) => objects.some((object) => usageDateOf(object) === tomorrow));
  const length = (Date.parse(isAhead ? tomorrow : utcDate(now)) - Date.parse(since)) / DAY_MS + 1;
  return Array.from({ length }, (_, day) => utcDate(Date.parse(since) + day * DAY_MS));
}

/** The largest groups: by cost, if that is all in one currency. */
async function rankGroups(sources: UsageSource[], dates: string[], selection: UsageSelection): Promise<GroupKey[]> {
  const hasOneCurrency = new Set(sources.map(({ prices }) => prices?.currency)).size === 1;
  const weights = new Map<GroupKey, number>();
  for await (const [, parts] of daysOf(sources, dates, selection)) {
    for (const {
      source: { prices },
      lines,
    } of parts) {
      for (const [key, amounts] of lines) {
        const weight = prices && hasOneCurrency ? costOfAmounts(amounts, prices) : weightOf(amounts);
        if (key !== OTHERS) weights.set(key, (weights.get(key) ?? 0) + weight);
      }
    }
  }
  return largestKeys(weights, MAX_USAGE_GROUPS);
}

/** Sums up the stored days. It goes through them twice, since 13 months of them would be large in memory. */
export async function usageReport(sources: UsageSource[], options: ReportOptions): Promise<UsageReport> {
  const { by, since, now, daily } = options;
  const dates = datesOf(sources, options);
  const ranked = await rankGroups(sources, dates, options);
  const namedDaily = ranked.slice(0, Math.min(daily, MAX_DAILY_ROWS / dates.length));
  const overall = new GroupSums(ranked);
  const total = new UsageSum();
  for (const { prices } of sources) total.add(prices, []);
  const labelKeys = new Map<string, number>();
  const missedIn = new Map<UsageSource, number>();
  const days: UsageReport["days"] = [];

  for await (const [date, parts] of daysOf(sources, dates, options)) {
    const ofDay = new GroupSums(namedDaily);
    let longestGap = 0;
    for (const { source, day, lines } of parts) {
      for (const sums of [overall, ofDay]) sums.add(source.prices, lines);
      for (const [, amounts] of lines) total.add(source.prices, amounts);
      if (day) countLabelKeys(labelKeys, day, options);
      const missed = missedOf(day, Math.floor((now - Date.parse(date)) / 1000));
      missedIn.set(source, (missedIn.get(source) ?? 0) + missed);
      longestGap = Math.max(longestGap, missed);
    }
    const measuredHours = toHours(Math.max(...parts.map(({ day }) => day?.measured ?? 0)));
    days.push({ date, measuredHours, notMeasuredHours: toHours(longestGap), groups: ofDay.groups() });
  }

  const clusters = sources.map((source) => ({
    name: source.name ?? DEFAULT_CLUSTER,
    notMeasuredHours: toHours(missedIn.get(source) ?? 0),
    priced: source.prices !== undefined,
    totals: source.totals,
  }));
  return {
    by,
    since,
    until: dates.at(-1) ?? since,
    total: total.figures(),
    groups: overall.groups(),
    days,
    notMeasuredHours: Math.max(...clusters.map(({ notMeasuredHours }) => notMeasuredHours)),
    labelKeys: largestKeys(labelKeys, MAX_LABEL_KEYS),
    ...(sources.some(({ name }) => name !== undefined) && { clusters }),
  };
}
