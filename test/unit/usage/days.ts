import { withMeasurement } from "@/lib/controllers/usage/daily-totals";
import { readingOf, type MeterReading } from "@/lib/controllers/usage/meter";
import type { KubeObject } from "@/lib/kube/object";
import { usageReport, type UsageSource } from "@/lib/queries/usage/report";
import { USAGE, type UsageDay } from "@/lib/store/usage";

export const GIB = 2 ** 30;
export const HOUR = 3600;
export const DATE = "2030-01-31";
export const MIDNIGHT = Date.parse(DATE) / 1000;
export const usd = { currency: "USD", coreHour: 0.03, memoryGiBHour: 0.004, storageGiBMonth: 0.1 };

/** One core, 2 GiB of memory and 10 GiB of storage. */
export const running = (project: string | null, owner = "", labels: Record<string, string> = {}) =>
  readingOf({ project, owner, labels }, { cpu: 1000, memory: 2 * GIB, storage: 10 * GIB });

/** Adds readings that held between two seconds of the day. */
export function measured(day: UsageDay | undefined, from: number, to: number, readings: MeterReading[]) {
  const times = { from: MIDNIGHT + from, to: MIDNIGHT + to };
  return withMeasurement(day, MIDNIGHT, { ...times, spans: readings.map((reading) => ({ reading, ...times })) })!;
}

export const stored = (day: UsageDay, date = DATE): KubeObject => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: USAGE.name(date) },
  ...USAGE.encode(day),
});

export const source = (day: UsageDay, more: Partial<UsageSource> = {}): UsageSource => ({
  prices: undefined,
  objects: [stored(day)],
  totals: "current",
  ...more,
});

/** As asked for in the day's last second. */
export const report = (sources: UsageSource[], options: Partial<Parameters<typeof usageReport>[1]> = {}) =>
  usageReport(sources, { by: "project", since: DATE, now: (MIDNIGHT + 24 * HOUR - 1) * 1000, daily: 6, ...options });
