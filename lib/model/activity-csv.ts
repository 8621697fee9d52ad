import type { ActivityEntry, ActivityFilter, ActivityList, ActivityQuery } from "./activity";
import { toCsv } from "./csv";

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

export function activityCsv(entries: ActivityEntry[]): string {
  return toCsv([columns, ...entries.map((entry) => columns.map((column) => entry[column] ?? ""))]);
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
