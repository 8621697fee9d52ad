import { toCsv } from "./csv";
import type { UsageFigures, UsageReport } from "./usage";
import { groupTitle } from "./usage-words";

/** A row for each day and group, and one for a day's time that was not measured, so that each column can be summed. */
export function usageCsv({ by, total, days }: UsageReport): string {
  const columns: [string, (figures: UsageFigures) => number | undefined][] = [
    ["environmentHours", (figures) => figures.environmentHours],
    ["coreHours", (figures) => figures.coreHours],
    ["memoryGiBHours", (figures) => figures.memoryGiBHours],
    ["storageGiBHours", (figures) => figures.storageGiBHours],
    ["savedCoreHours", ({ saved }) => saved.coreHours],
    ["savedMemoryGiBHours", ({ saved }) => saved.memoryGiBHours],
  ];
  for (const currency of Object.keys(total.cost ?? {}).sort()) {
    columns.push([`estimatedCost${currency}`, ({ cost }) => cost?.[currency]]);
    columns.push([`estimatedSaving${currency}`, ({ saved }) => saved.cost?.[currency]]);
  }
  const rows = days.flatMap(({ date, groups, notMeasuredHours }) => [
    ...groups.map((group) => [date, groupTitle(group, by), ...columns.map(([, of]) => of(group) ?? ""), ""]),
    ...(notMeasuredHours > 0 ? [[date, "(not measured)", ...columns.map(() => ""), notMeasuredHours]] : []),
  ]);
  return toCsv([["date", by, ...columns.map(([name]) => name), "notMeasuredHours"], ...rows]);
}
