import { goPath } from "@/lib/model/go";

/** The link to show: the dashboard's /go link, which renews and wakes, if a dashboard is known, and else `url`. */
export function linkOf(name: string, url: string | null): string | null {
  // A pipeline may reach the server by a name that people cannot, or work straight on the cluster.
  const dashboard = process.env.OFFSHOOT_URL?.trim() || serverAddress();
  return url && dashboard ? dashboard.replace(/\/+$/, "") + goPath(name) : url;
}

export function serverAddress(): string | undefined {
  return process.env.OFFSHOOT_SERVER?.trim() || undefined;
}
