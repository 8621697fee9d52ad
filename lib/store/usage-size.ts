import { addAmounts, weightOf, type UsageGrouping, type ProjectUsage, type UsageDay } from "./usage";

/** Of a day's JSON before compression, which makes 13 months 50 MiB at the very most. */
export const MAX_USAGE_DAY_BYTES = 128 * 1024;
/** For the day's own fields. */
const RESERVED_BYTES = 500;

/** With its comma. */
const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value)) + 1;

function largestFirst<Item>(items: readonly Item[], weigh: (item: Item) => number): Item[] {
  return items
    .map((item) => ({ item, weight: weigh(item) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ item }) => item);
}

/** Owners come first, and a label that many share, such as a team, before one that each has for itself. */
function worthOf({ name, rows }: UsageGrouping): number {
  return name === "owner" ? Infinity : rows.reduce((sum, [, amounts]) => sum + weightOf(amounts), 0) / rows.length;
}

/** Every project and grouping gets its large rows in before another gets its small ones. */
function rowsInTurn(projects: ProjectUsage[]): { grouping: UsageGrouping; row: UsageGrouping["rows"][number] }[] {
  return projects
    .flatMap(({ groupings }) =>
      largestFirst(groupings, worthOf).flatMap((grouping, rank) =>
        largestFirst(grouping.rows, ([, amounts]) => weightOf(amounts)).map((row, place) => ({
          grouping,
          row,
          turn: (rank + 1) * (place + 1),
        })),
      ),
    )
    .sort((a, b) => a.turn - b.turn);
}

/** Drops the smallest rows until a day fits. No total changes: what is dropped is reported among the others. */
export function fitUsageDay(day: UsageDay): UsageDay {
  if (bytesOf(day) <= MAX_USAGE_DAY_BYTES) return day;
  let room = MAX_USAGE_DAY_BYTES - RESERVED_BYTES;
  let { rest } = day;
  const projects: ProjectUsage[] = [];
  for (const project of largestFirst(day.projects, ({ total }) => weightOf(total))) {
    const bytes = bytesOf({ ...project, cut: true, groupings: [] });
    if (bytes > room) rest = addAmounts(rest, project.total);
    else {
      room -= bytes;
      projects.push(project);
    }
  }
  const kept = new Map<UsageGrouping, UsageGrouping["rows"]>();
  for (const { grouping, row } of rowsInTurn(projects)) {
    const rows = kept.get(grouping) ?? [];
    room -= bytesOf(row) + (rows.length > 0 ? 0 : bytesOf({ ...grouping, cut: true, rows }));
    if (room < 0) break;
    rows.push(row);
    kept.set(grouping, rows);
  }
  const fitted = projects.map((project): ProjectUsage => {
    const groupings = project.groupings.flatMap((grouping) => {
      const rows = kept.get(grouping);
      return rows ? { ...grouping, rows, ...(rows.length < grouping.rows.length && { cut: true }) } : [];
    });
    return { ...project, groupings, ...(groupings.length < project.groupings.length && { cut: true }) };
  });
  return { ...day, projects: fitted, rest };
}
