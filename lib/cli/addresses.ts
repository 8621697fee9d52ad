import { readServerAddress } from "@/lib/client/address";
import { goPath } from "@/lib/model/go";
import { readLoginFile, type SavedLogin } from "./login-file";

export interface ChosenServer {
  baseUrl: string;
  token: string | undefined;
  /** Set if the token is this login's. */
  login?: SavedLogin;
}

let isClusterNamed = false;

/** From now on a stored login does not count, since a flag has named a cluster. */
export function preferCluster(): void {
  isClusterNamed = true;
}

/** The server to work through, if any. The variables and the flags win over a stored login. */
export function serverChoice(): ChosenServer | undefined {
  const named = process.env.OFFSHOOT_SERVER?.trim();
  const token = process.env.OFFSHOOT_TOKEN?.trim() || undefined;
  if (named && token) return { baseUrl: named, token };
  if (!named && isClusterNamed) return undefined;
  const { current, logins } = readLoginFile();
  const baseUrl = named || current;
  if (!baseUrl) return undefined;
  const login = token ? undefined : logins.find(({ server }) => server === readServerAddress(baseUrl));
  return { baseUrl, token: token ?? login?.token, login };
}

export function serverAddress(): string | undefined {
  return serverChoice()?.baseUrl;
}

/** A pipeline may reach the server by a name that people cannot, or work straight on the cluster. */
export function dashboardAddress(): string | undefined {
  return (process.env.OFFSHOOT_URL?.trim() || serverAddress())?.replace(/\/+$/, "");
}

/** The link to show: the dashboard's /go link, which renews and wakes, if a dashboard is known, and else `url`. */
export function linkOf(name: string, url: string | null): string | null {
  const dashboard = dashboardAddress();
  return url && dashboard ? dashboard + goPath(name) : url;
}
