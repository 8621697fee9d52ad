import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Agent, request, type RequestOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";

/** One request to the API server, and what can be done with it. One that is left alone hangs. */
export interface Exchange {
  method: string;
  path: string;
  body: string;
  isWatch: boolean;
  /** It would change something. A Lease's renewal, the activity, usage and dry runs do not count. */
  isWrite: boolean;
  onClose(listener: () => void): void;
  pass(): void;
  /** Resolves once the request has taken effect. Its answer is withheld. */
  swallow(): Promise<void>;
  /** Answers in the API server's stead. */
  refuse(code: number, headers?: Record<string, string>): void;
  /** Answers as quota admission does when another write has changed the ResourceQuota of this name first. */
  loseQuotaRace(name: string): void;
  /** Answers as the API server does to a watch whose version it no longer has. */
  expire(): void;
  reset(): void;
}

const status = (code: number) => ({ kind: "Status", code, message: "the proxy says no" });

/** An HTTP proxy on loopback in front of the real API server. `meddle` decides on each request. */
export async function startFaultProxy(meddle: (exchange: Exchange) => unknown, target = process.env.KUBECONFIG!) {
  const config = new KubeConfig();
  config.loadFromFile(target);
  const real = config.getCurrentCluster()!;
  const credentials: RequestOptions = {};
  await config.applyToHTTPSOptions(credentials);
  const agent = new Agent({ keepAlive: true });

  function exchangeOf(incoming: IncomingMessage, outgoing: ServerResponse, body: string): Exchange {
    const { method = "GET" } = incoming;
    const url = new URL(real.server + incoming.url);
    const headers = { ...incoming.headers, ...credentials.headers, host: url.host };
    const send = (onAnswer: (answer: IncomingMessage) => void) =>
      request(url, { ...credentials, agent, method, headers }, onAnswer)
        .on("error", () => outgoing.destroy())
        .end(body);
    const isChore =
      (method === "PUT" && url.pathname.includes("/leases/")) ||
      /offshoot-activity|offshoot-usage|accessreviews/.test(url.pathname + body);
    const isDry = url.searchParams.has("dryRun") || body.includes('"dryRun":["All"]');
    return {
      method,
      path: url.pathname,
      body,
      isWatch: url.searchParams.has("watch"),
      isWrite: method !== "GET" && !isChore && !isDry,
      onClose: (listener) => void outgoing.once("close", listener),
      pass: () =>
        void send((answer) => {
          outgoing.writeHead(answer.statusCode!, answer.headers).flushHeaders();
          pipeline(answer, outgoing, () => {});
        }),
      swallow: () => new Promise((resolve) => send((answer) => answer.on("close", resolve).resume())),
      refuse: (code, more) => void outgoing.writeHead(code, more).end(JSON.stringify(status(code))),
      loseQuotaRace(name) {
        const message = `Operation cannot be fulfilled on resourcequotas "${name}": the object has been modified`;
        const conflict = { ...status(409), message, reason: "Conflict", details: { name, kind: "resourcequotas" } };
        outgoing.writeHead(409).end(JSON.stringify(conflict));
      },
      expire: () => void outgoing.end(`${JSON.stringify({ type: "ERROR", object: status(410) })}\n`),
      reset: () => void outgoing.destroy(),
    };
  }

  const server = createServer({ keepAliveTimeout: 600_000 }, async (incoming, outgoing) => {
    const body = await text(incoming).catch(() => undefined);
    if (body !== undefined) await meddle(exchangeOf(incoming, outgoing, body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  config.clusters = [{ name: real.name, server: `http://127.0.0.1:${port}`, skipTLSVerify: true }];
  const folder = await mkdtemp(join(tmpdir(), "offshoot-proxy-"));
  const kubeconfig = join(folder, "kubeconfig");
  await writeFile(kubeconfig, config.exportConfig(), { mode: 0o600 });
  return {
    /** Leads through the proxy. */
    kubeconfig,
    /** Resets every open connection. */
    resetAll: () => server.closeAllConnections(),
    async stop() {
      server.close().closeAllConnections();
      agent.destroy();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
