import { httpOffshoot } from "@/lib/client/http";
import type { Offshoot } from "@/lib/model/service";
import { byQualifiedName } from "./by-qualified-name";

const baseUrl = typeof location === "undefined" ? "" : location.origin;
/** Each is kept, since it remembers its last requests to tell a double click. */
const clients = new Map<string | undefined, Offshoot>();

export function offshootIn(cluster?: string): Offshoot {
  const client = clients.get(cluster) ?? httpOffshoot({ baseUrl, cluster, doubleClickMilliseconds: 500 });
  clients.set(cluster, client);
  return client;
}

/** The server that sent this page. Only handlers, effects and queries in the browser call it. */
export const offshoot = byQualifiedName(offshootIn);
