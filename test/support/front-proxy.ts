import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { startFaultProxy } from "./fault-proxy";

/** One address on loopback for several clusters, which it tells apart by the caller's token, as an access proxy does. */
export async function startFrontProxy(folder: string, kubeconfigs: Record<string, string>) {
  const cut = new Set<string>();
  const behind = new Map<string, Awaited<ReturnType<typeof startFaultProxy>> & { address: string }>();
  for (const [name, kubeconfig] of Object.entries(kubeconfigs)) {
    const proxy = await startFaultProxy((exchange) => (cut.has(name) ? exchange.reset() : exchange.pass()), kubeconfig);
    const config = new KubeConfig();
    config.loadFromFile(proxy.kubeconfig);
    behind.set(name, { ...proxy, address: config.getCurrentCluster()!.server });
  }
  const front = createServer(({ headers: { authorization = "", ...headers }, method, url }, outgoing) => {
    const { address } = behind.get(/^Bearer (\w+)/.exec(authorization)![1]!)!;
    const onward = request(address + url, { method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    outgoing.req.pipe(onward.on("error", () => outgoing.destroy()));
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  const server = `http://127.0.0.1:${(front.address() as AddressInfo).port}`;
  return {
    kubeconfigOf(name: string, user = "server") {
      const file = join(folder, `front-${name}-${user}`);
      const clusters = [{ name, cluster: { server, "insecure-skip-tls-verify": true } }];
      const users = [{ name: user, user: { token: `${name}.${user}` } }];
      const contexts = [{ name, context: { cluster: name, user } }];
      writeFileSync(file, JSON.stringify({ clusters, users, contexts, "current-context": name }));
      return file;
    },
    /** Cuts these off, and no others. */
    cutOff(...names: string[]) {
      cut.clear();
      for (const name of names) {
        cut.add(name);
        behind.get(name)!.resetAll();
      }
    },
    async stop() {
      front.close().closeAllConnections();
      await Promise.all([...behind.values()].map((proxy) => proxy.stop()));
    },
  };
}
