/** The name of the cluster that a server runs with. */
export const DEFAULT_CLUSTER = "default";

/** Tells an environment from one of its name in another cluster: `shop-main@eu`. It is taken wherever a name is. */
export function qualifiedName({ name, cluster }: { name: string; cluster?: string }): string {
  return cluster === undefined ? name : `${name}@${cluster}`;
}

/** The shortest name that means only this environment. */
export function uniqueName(row: { name: string; cluster?: string; ambiguous?: boolean }): string {
  return row.ambiguous ? qualifiedName(row) : row.name;
}

/** A cluster's name starts with a letter, so `shop-main@3` stays a revision. */
export function splitQualifiedName(text: string): { name: string; cluster?: string } {
  const [, name, cluster] = /^([^@]+)@([a-z][^@]*)$/i.exec(text) ?? [];
  return name ? { name, cluster } : { name: text };
}

/** The name in that cluster, unless it names one itself. */
export function withCluster(text: string, cluster: string | undefined): string {
  return qualifiedName({ cluster, ...splitQualifiedName(text) });
}

/** Marks the items whose name another has too. */
export function withAmbiguity<Item extends { name: string }>(items: Item[]): Item[] {
  const counts = new Map<string, number>();
  for (const { name } of items) counts.set(name, (counts.get(name) ?? 0) + 1);
  return items.map((item) => (counts.get(item.name) === 1 ? item : { ...item, ambiguous: true }));
}
