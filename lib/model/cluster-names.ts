/** The name of the cluster that a server runs with. */
export const DEFAULT_CLUSTER = "default";

/** Tells an environment from one of its name in another cluster: `eu/shop-main`. A bulk review takes this form too. */
export function qualifiedName({ name, cluster }: { name: string; cluster?: string }): string {
  return cluster === undefined ? name : `${cluster}/${name}`;
}

export function splitQualifiedName(text: string): { name: string; cluster?: string } {
  const slash = text.indexOf("/");
  return slash < 0 ? { name: text } : { cluster: text.slice(0, slash), name: text.slice(slash + 1) };
}
