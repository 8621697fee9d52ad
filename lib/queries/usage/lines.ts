import { addAmounts, type Amounts, type UsageDay } from "@/lib/store/usage";

/** Stands for the groups that are not named. `null` is the group of what has no project, owner or such label. */
export const OTHERS = Symbol("others");
export type GroupKey = string | null | typeof OTHERS;

export interface UsageSelection {
  by: string;
  /** Undefined for one who sees every project and has chosen none. */
  includes?(project: string | null): boolean;
}

/** A day's amounts by group. They add up to the total of the included projects, and a group may come many times. */
export function usageLinesOf(day: UsageDay, cluster: string, { by, includes }: UsageSelection): [GroupKey, Amounts][] {
  const lines = day.projects.flatMap(({ name, total, cut, groupings }): [GroupKey, Amounts][] => {
    if (includes && !includes(name)) return [];
    if (by === "project" || by === "cluster") return [[by === "project" ? name : cluster, total]];
    const grouping = groupings.find((each) => each.name === by);
    const rows = grouping?.rows ?? [];
    const left = rows.reduce((sum, [, amounts]) => addAmounts(sum, amounts, -1), total);
    if ((left[0] ?? 0) <= 0) return rows;
    return [...rows, [(grouping ? grouping.cut : cut) ? OTHERS : null, left.map((amount) => Math.max(amount, 0))]];
  });
  return day.rest && !includes ? [...lines, [by === "cluster" ? cluster : OTHERS, day.rest]] : lines;
}

/** Adds the seconds for which environments had each label's key. */
export function countLabelKeys(counts: Map<string, number>, day: UsageDay, { includes }: UsageSelection): void {
  for (const project of day.projects.filter(({ name }) => !includes || includes(name))) {
    for (const { name, rows } of project.groupings.filter((each) => each.name !== "owner")) {
      const key = name.slice("label:".length);
      counts.set(
        key,
        rows.reduce((sum, [, [seconds = 0]]) => sum + seconds, counts.get(key) ?? 0),
      );
    }
  }
}
