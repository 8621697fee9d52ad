import type { Documents } from "@/lib/store/document";
import { addAmounts, DAY_SECONDS, utcDate, type Amounts, type UsageDay } from "@/lib/store/usage";
import { fitUsageDay } from "@/lib/store/usage-size";
import type { MeteredSpan } from "./meter";

/** A time that one server watched without a break. All times are whole seconds since the epoch. */
export interface Measurement {
  from: number;
  to: number;
  spans: MeteredSpan[];
}

type Interval = [from: number, to: number];

const GAPS_KEPT = 10;

interface OpenProject {
  total?: Amounts;
  cut?: boolean;
  groupings: Map<string, { cut?: boolean; rows: Map<string, Amounts> }>;
}

/** Adds the part of a measurement that is in the day that begins at `midnight`, and that nobody has added yet. */
export function withMeasurement(
  day: UsageDay | undefined,
  midnight: number,
  measurement: Measurement,
): UsageDay | undefined {
  const open: Interval[] = [...(day?.gaps ?? []), [day?.until ?? 0, DAY_SECONDS]];
  const openSeconds = ({ from, to }: { from: number; to: number }): number =>
    open.reduce(
      (sum, [start, end]) => sum + Math.max(0, Math.min(end, to - midnight) - Math.max(start, from - midnight)),
      0,
    );
  if (openSeconds(measurement) === 0) return day;
  const [from, to] = [measurement.from - midnight, Math.min(measurement.to - midnight, DAY_SECONDS)];
  const until = Math.max(day?.until ?? 0, to);
  const gaps = open
    .flatMap(([start, end]): Interval[] => [
      [start, Math.min(end, from)],
      [Math.max(start, to), end],
    ])
    .filter(([start, end]) => start < end && start < until);

  const projects = new Map<string | null, OpenProject>();
  for (const { name, groupings, ...project } of day?.projects ?? []) {
    const opened = groupings.map(({ name: key, cut, rows }) => [key, { cut, rows: new Map(rows) }] as const);
    projects.set(name, { ...project, groupings: new Map(opened) });
  }
  for (const span of measurement.spans) {
    const seconds = openSeconds(span);
    if (seconds === 0) continue;
    const { reading } = span;
    const amounts = reading.rate.map((rate) => Math.round(rate * seconds));
    const project: OpenProject = projects.get(reading.project) ?? { groupings: new Map() };
    projects.set(reading.project, project);
    project.total = addAmounts(project.total, amounts);
    const labels = Object.entries(reading.labels).map(([key, value]) => [`label:${key}`, value] as const);
    for (const [name, value] of [["owner", reading.owner] as const, ...labels]) {
      if (value === "") continue;
      const grouping = project.groupings.get(name) ?? { cut: project.cut, rows: new Map<string, Amounts>() };
      project.groupings.set(name, grouping);
      grouping.rows.set(value, addAmounts(grouping.rows.get(value), amounts));
    }
  }
  return fitUsageDay({
    ...day,
    until,
    gaps: gaps.slice(-GAPS_KEPT),
    measured: (day?.measured ?? 0) + openSeconds(measurement),
    projects: [...projects].map(([name, { total = [], cut, groupings }]) => ({
      name,
      total,
      cut,
      groupings: [...groupings].map(([key, grouping]) => ({ name: key, ...grouping, rows: [...grouping.rows] })),
    })),
  });
}

/** A day's totals, `until` and `gaps` change in one compare-and-swap, so no second counts twice, whoever repeats it. */
export async function storeMeasurement(days: Documents<UsageDay>, measurement: Measurement): Promise<void> {
  const { from, to } = measurement;
  for (let midnight = from - (from % DAY_SECONDS); midnight < to; midnight += DAY_SECONDS) {
    await days.update(utcDate(midnight * 1000), (day) => withMeasurement(day, midnight, measurement));
  }
}
