import { newestFirst } from "@/components/data/list-cache";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";

export type ListLine =
  { type: "group"; key: string; title: string; size: number } | { type: "row"; key: string; row: Environment };

/** The list's lines in order, under headings if `group` is a label's key, or `cluster` for rows that have one. */
export function arrange(rows: Environment[], group: string | null): ListLine[] {
  const lines = rows.toSorted(newestFirst).map((row) => ({ type: "row" as const, key: qualifiedName(row), row }));
  if (group === null) return lines;
  const label = group.replace(/^label:/, "");
  const groups = new Map<string, ListLine[]>();
  const others: ListLine[] = [];
  for (const line of lines) {
    const cluster = group === "cluster" ? line.row.cluster : undefined;
    const title = cluster ?? `${label}=${line.row.labels[label]}`;
    if (!cluster && !Object.hasOwn(line.row.labels, label)) others.push(line);
    else if (groups.has(title)) groups.get(title)?.push(line);
    else groups.set(title, [line]);
  }
  const sorted = [...groups].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  if (others.length > 0) sorted.push([`No ${label} label`, others]);
  return sorted.flatMap(([title, members]): ListLine[] => [
    { type: "group", key: `group ${title}`, title, size: members.length },
    ...members,
  ]);
}

/**
 * The lines while the pointer is over them: each stays in its place with its newest state, even if it has left the
 * list. New ones may join only at the end, where they move nothing.
 */
export function holdInPlace(
  held: ListLine[],
  current: ListLine[],
  known: ReadonlyMap<string, Environment>,
): ListLine[] {
  const keys = new Set(held.map((line) => line.key));
  const end = current.findLastIndex((line) => keys.has(line.key));
  const refreshed = held.map((line) =>
    line.type === "row" ? { ...line, row: known.get(line.key) ?? line.row } : line,
  );
  return [...refreshed, ...current.slice(end + 1)];
}
