import { csvLines, toCsv } from "./csv";
import type { UsageFigures, UsageReport } from "./usage";
import { groupTitle } from "./usage-words";

/** A row for each day and group, and one for a day's time that was not measured, so that each column can be summed. */
export function* usageCsvByDay({ by, total, days }: UsageReport): Generator<string> {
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
  yield toCsv([["date", by, ...columns.map(([name]) => name), "notMeasuredHours"]]);
  for (const { date, groups, notMeasuredHours } of days)
    yield csvLines([
      ...groups.map((group) => [date, groupTitle(group, by), ...columns.map(([, of]) => of(group) ?? ""), ""]),
      ...(notMeasuredHours > 0 ? [[date, "(not measured)", ...columns.map(() => ""), notMeasuredHours]] : []),
    ]);
}

export function usageCsv(report: UsageReport): string {
  return [...usageCsvByDay(report)].join("");
}
