import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { Agent, request, type RequestOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { KubeConfig } from "@kubernetes/client-node";
import type { Rig } from "./rig";

export interface CountingProxy {
  /** Leads through the proxy. */
  kubeconfig: string;
  /** Each request since the last call, as its method and path. */
  takeRequests(): string[];
  openWatches(): number;
  stop(): void;
}

/** Passes every request on to the sandbox's API server, and counts. */
export async function startCountingProxy(rig: Rig): Promise<CountingProxy> {
  const config = new KubeConfig();
  config.loadFromFile(rig.kubeconfig);
  const credentials: RequestOptions = {};
  await config.applyToHTTPSOptions(credentials);
  const agent = new Agent({ keepAlive: true });
  const requests: string[] = [];
  let watches = 0;

  const server = createServer({ keepAliveTimeout: 600_000 }, (incoming, outgoing) => {
    const url = new URL(rig.cluster.transport.server + incoming.url);
    const weight = Number(url.searchParams.has("watch"));
    requests.push(`${incoming.method} ${url.pathname}`);
    watches += weight;
    outgoing.once("close", () => (watches -= weight));
    const headers = { ...incoming.headers, ...credentials.headers, host: url.host };
    const upstream = request(url, { ...credentials, agent, method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => undefined);
    });
    incoming.pipe(upstream.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const kubeconfig = join(rig.folder, "proxy-kubeconfig");
  const through = new KubeConfig();
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  through.loadFromClusterAndUser({ name: "proxy", server: address, skipTLSVerify: true }, { name: "bench" });
  await writeFile(kubeconfig, through.exportConfig());
  return {
    kubeconfig,
    takeRequests: () => requests.splice(0),
    openWatches: () => watches,
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
