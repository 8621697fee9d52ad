export function byCluster(a: { cluster?: string }, b: { cluster?: string }): number {
  return (a.cluster ?? "").localeCompare(b.cluster ?? "", "en", { numeric: true });
}
