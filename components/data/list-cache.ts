import type { InfiniteData } from "@tanstack/react-query";
import { byCluster } from "@/components/clusters/order";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment, EnvironmentList, ListQuery } from "@/lib/model/environment";
import { matchesQuery } from "@/lib/model/list-filter";

export type ListPages = InfiniteData<EnvironmentList>;

/** The list's order. No deploy changes it, so rows stay where they are. */
export function newestFirst(a: Environment, b: Environment): number {
  if (a.createdAt !== b.createdAt) return a.createdAt > b.createdAt ? -1 : 1;
  return a.name < b.name ? -1 : a.name > b.name ? 1 : byCluster(a, b);
}

export function belongsTo(query: ListQuery): (row: Environment) => boolean {
  const matches = matchesQuery(query);
  return (row) => row.status !== "deleted" && matches(row);
}

/**
 * Applies changed rows to the pages that are loaded; applying them twice changes nothing more. A row that no longer
 * belongs stays, with its new state, so that the screen can choose when to take it away. New rows join the first
 * page, whose `total` is kept current; the screen sorts.
 */
export function applyRows(list: ListPages, rows: Environment[], query: ListQuery): ListPages {
  const belongs = belongsTo(query);
  const unplaced = new Map(rows.map((row) => [qualifiedName(row), row]));
  let growth = 0;
  let changed = false;

  const pages = list.pages.map((page) => {
    if (!page.items.some((item) => unplaced.has(qualifiedName(item)))) return page;
    changed = true;
    const items = page.items.map((item) => {
      const row = unplaced.get(qualifiedName(item)) ?? item;
      unplaced.delete(qualifiedName(item));
      growth += Number(belongs(row)) - Number(belongs(item));
      return row;
    });
    return { ...page, items };
  });

  const [first, ...rest] = pages;
  const last = pages.at(-1);
  const edge = last?.next ? last.items.at(-1) : undefined;
  const added = [...unplaced.values()].filter((row) => belongs(row) && (!edge || newestFirst(row, edge) < 0));
  if (!first || (!changed && added.length === 0)) return list;

  const labelKeys = [
    ...new Set([...first.labelKeys, ...rows.filter(belongs).flatMap((row) => Object.keys(row.labels))]),
  ].sort();
  const total = first.total + growth + added.length;
  return { ...list, pages: [{ ...first, items: [...added, ...first.items], total, labelKeys }, ...rest] };
}
