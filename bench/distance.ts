import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import type { Rig } from "./rig";

export const ROUND_TRIP_MS = 40;

export interface Route {
  kubeconfig: string;
  stop(): void;
}

/** Timers of one length fire in the order that they were set, so the bytes stay in theirs. */
function relay(from: Socket, to: Socket): void {
  from.on("data", (chunk) => setTimeout(() => to.write(chunk), ROUND_TRIP_MS / 2));
  from.on("close", () => setTimeout(() => to.end(), ROUND_TRIP_MS / 2));
}

/**
 * A proxy on loopback that delays the bytes to and from the sandbox's API server. TLS and HTTP/2 pass through it as they
 * are, and a new connection takes one more round trip, as TCP's handshake does.
 */
export async function startDistantRoute({ cluster, kubeconfig, folder }: Rig): Promise<Route> {
  const { hostname, port, host } = new URL(cluster.transport.server);
  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: hostname, port: Number(port), noDelay: true });
    for (const socket of [client, server]) socket.on("error", () => undefined).unref();
    setTimeout(() => (client.destroyed ? server.end() : relay(client, server)), ROUND_TRIP_MS);
    relay(server, client);
  });
  await once(proxy.listen(0, hostname), "listening");
  const distant = join(folder, "kubeconfig-away");
  const address = `${hostname}:${(proxy.address() as AddressInfo).port}`;
  await writeFile(distant, (await readFile(kubeconfig, "utf8")).replace(host, address), { mode: 0o600 });
  return { kubeconfig: distant, stop: () => void proxy.close() };
}
