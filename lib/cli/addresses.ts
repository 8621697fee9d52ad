import { goPath } from "@/lib/model/go";

/** The link to show. Where a dashboard is known it is the one that renews and wakes; else there is only the address. */
export function linkOf(name: string, url: string | null): string | null {
  // A pipeline may reach the server by a name that people cannot, or work straight on the cluster.
  const dashboard = process.env.OFFSHOOT_URL?.trim() || serverAddress();
  return url && dashboard ? dashboard.replace(/\/+$/, "") + goPath(name) : url;
}

export function serverAddress(): string | undefined {
  return process.env.OFFSHOOT_SERVER?.trim() || undefined;
}
