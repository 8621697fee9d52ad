import { goPath } from "@/lib/model/go";
import { serverAddress } from "./connection";

/** The link to show. Through a server it is the one that renews and wakes; without one there is only the address. */
export function linkOf(name: string, url: string | null): string | null {
  const server = serverAddress();
  if (!url || !server) return url;
  // A pipeline may reach the server by a name that people cannot.
  return (process.env.OFFSHOOT_URL?.trim() || server).replace(/\/+$/, "") + goPath(name);
}
