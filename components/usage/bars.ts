import { formatMoney } from "@/lib/model/money";
import type { UsageFigures, UsageGroup, UsageReport } from "@/lib/model/usage";
import { formatHours, groupTitle } from "@/lib/model/usage-words";

export interface Measure {
  value: string;
  label: string;
  /** Such as "Core-hours". */
  title: string;
  of(figures: UsageFigures): number;
  format(amount: number): string;
}

const inHours = (value: string, label: string, title: string, of: Measure["of"]): Measure => ({
  value,
  label,
  title,
  of,
  format: formatHours,
});

export const requestMeasures = [
  inHours("cpu", "CPU", "Core-hours", (figures) => figures.coreHours),
  inHours("memory", "Memory", "GiB-hours of memory", (figures) => figures.memoryGiBHours),
  inHours("storage", "Storage", "GiB-hours of storage", (figures) => figures.storageGiBHours),
];
export const countMeasure = inHours("count", "Count", "Environment-hours", (figures) => figures.environmentHours);

/** Currencies cannot be stacked on each other, so each is a measure of its own. */
export function measuresOf({ cost = {} }: UsageFigures): Measure[] {
  const currencies = Object.keys(cost).sort();
  const money = currencies.map((currency): Measure => ({
    value: currency,
    label: currencies.length > 1 ? currency : "Cost",
    title: "Estimated cost",
    of: (figures) => figures.cost?.[currency] ?? 0,
    format: (amount) => formatMoney({ [currency]: amount }),
  }));
  return [...money, ...requestMeasures, countMeasure];
}

/** As many as the report names for each day. The others share the last. */
const colours = ["bg-series-1", "bg-series-2", "bg-series-3", "bg-series-4", "bg-series-5", "bg-series-6"];

export function colourOf(group: UsageGroup, rank: number): string {
  return (!group.other && colours[rank]) || "bg-control";
}

export interface Series {
  title: string;
  colour: string;
}

export function seriesOf({ groups, by }: UsageReport): Series[] {
  return groups.slice(0, colours.length + 1).map((group, rank) => ({
    title: groupTitle(rank < colours.length ? group : { name: null, other: true }, by),
    colour: colourOf(group, rank),
  }));
}

export interface Bar {
  label: string;
  /** One for each series. */
  amounts: number[];
  total: number;
  measuredHours: number;
  notMeasuredHours: number;
}

/** A longer time has a bar for each month. */
const MOST_DAYS = 100;
const dayLabel = new Intl.DateTimeFormat("en", { timeZone: "UTC", month: "short", day: "numeric" });
const monthLabel = new Intl.DateTimeFormat("en", { timeZone: "UTC", month: "short", year: "numeric" });

export function barsOf(report: UsageReport, measure: Measure): { unit: "day" | "month"; bars: Bar[] } {
  const unit = report.days.length > MOST_DAYS ? "month" : "day";
  const { length } = seriesOf(report);
  const bars = new Map<string, Bar>();
  for (const day of report.days) {
    const label = (unit === "day" ? dayLabel : monthLabel).format(Date.parse(day.date));
    const amounts = Array<number>(length).fill(0);
    const bar = bars.get(label) ?? { label, amounts, total: 0, measuredHours: 0, notMeasuredHours: 0 };
    bars.set(label, bar);
    bar.measuredHours += day.measuredHours;
    bar.notMeasuredHours += day.notMeasuredHours;
    for (const group of day.groups) {
      const rank = group.other ? length - 1 : report.groups.findIndex(({ name }) => name === group.name);
      bar.amounts[rank] = (bar.amounts[rank] ?? 0) + measure.of(group);
      bar.total += measure.of(group);
    }
  }
  return { unit, bars: [...bars.values()] };
}

/** The top of the scale: a round number, whose half is one too. */
export function scaleOf(bars: Bar[]): number {
  const highest = Math.max(...bars.map(({ total }) => total)) || 1;
  const power = 10 ** Math.floor(Math.log10(highest));
  return power * ([2, 4, 6, 8].find((step) => step * power >= highest) ?? 10);
}
