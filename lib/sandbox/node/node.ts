import { setMaxListeners } from "node:events";
import http from "node:http";
import https from "node:https";
import type { Cluster } from "@/lib/kube/cluster";
import type { KeyPair } from "@/lib/sandbox/etcd-certificate";
import { close, listenOnLoopback } from "@/lib/sandbox/ports";
import { giveAddresses } from "./addresses";
import { serveLogs } from "./log-server";
import { servePage } from "./pages";
import { runPods } from "./pods";
import { register } from "./registration";
import { provisionClaims } from "./storage";

export const NODE_NAME = "simulated";

export interface NodeOptions {
  cluster: Cluster;
  /** For the API server's requests for logs. It does not check who signed it. */
  serving: KeyPair;
  /** Taken if it is free. */
  pagesPort?: number;
  report?: (line: string) => void;
}

/** Joins the simulated node to a control plane that runs on this machine. */
export async function startNode(options: NodeOptions): Promise<{ pagesPort: number; stop(): Promise<void> }> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const context = { cluster: options.cluster.until(stopping.signal), name: NODE_NAME, report: options.report };
  const logs = https.createServer(options.serving);
  const pages = http.createServer();
  async function stop(): Promise<void> {
    stopping.abort();
    await Promise.all([close(logs), close(pages)]);
  }

  try {
    const [pods, routes] = await Promise.all([runPods(context), giveAddresses(context), provisionClaims(context)]);
    logs.on("request", (request, response) => serveLogs(pods, request, response));
    pages.on("request", (request, response) => servePage(routes, pods, request, response));
    const pagesPort = await listenOnLoopback(pages, options.pagesPort);
    await register(context, await listenOnLoopback(logs));
    return { pagesPort, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
