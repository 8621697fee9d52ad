import type { ActivityEntry, ActivityFilter, ActivityList, ActivityQuery } from "./activity";

const columns = [
  "time",
  "endedAt",
  "actor",
  "action",
  "environment",
  "project",
  "branch",
  "commit",
  "reason",
  "outcome",
  "detail",
  "id",
] as const satisfies (keyof ActivityEntry)[];

/**
 * A spreadsheet runs a cell that starts with = + - or @, in their wide forms too. Where the list separator is a
 * semicolon or a tab, a cell also starts after one of those and after a line break, whatever the quotes say.
 */
const formula = /(?<=^|[;\t\r\n])(?=[\s"\p{Cc}\p{Cf}]*[=+\-@＝＋－＠])/gu;

function cell(text: string): string {
  const inert = text.replace(formula, "'");
  return /[",;\s]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** RFC 4180, with the byte order mark without which Excel does not read UTF-8. */
export function activityCsv(entries: ActivityEntry[]): string {
  const rows = entries.map((entry) => columns.map((column) => cell(entry[column] ?? "")));
  return `\ufeff${[columns, ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
}

/** Every page of what matches. */
export async function allActivity(
  source: { activity(query: ActivityQuery): Promise<ActivityList> },
  filter: ActivityFilter,
): Promise<ActivityEntry[]> {
  const entries: ActivityEntry[] = [];
  let cursor: string | undefined;
  do {
    const page = await source.activity({ ...filter, limit: 1000, cursor });
    entries.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return entries;
}
