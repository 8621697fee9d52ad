import { setMaxListeners } from "node:events";
import http from "node:http";
import https from "node:https";
import type { Cluster } from "@/lib/kube/cluster";
import type { KeyPair } from "@/lib/sandbox/credentials";
import { close, listenOnLoopback } from "@/lib/sandbox/ports";
import { unless } from "@/lib/kube/errors";
import { thisPlatform } from "@/lib/programs/catalog";
import { giveAddresses, servePage } from "./pages";
import { serveLogs } from "./logs";
import { runPods } from "./pods";
import { provisionClaims } from "./storage";
import type { NodeContext } from "./controller";
import { kubeTimestamp, NODE_NAME } from "./pod";

/** Room for thousands of environments, and still a limit that a request can exceed. */
const capacity = { cpu: "512", memory: "4Ti", "ephemeral-storage": "64Ti", pods: "100k" };
const HEARTBEAT_MS = 10_000;

/** Adds the Node, and renews its Lease until the node stops. */
async function register({ cluster, name }: NodeContext, logsPort: number): Promise<void> {
  const ref = { apiVersion: "v1", kind: "Node", name };
  const { arch } = thisPlatform();
  const labels = {
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": arch,
    "sandbox.offshoot.dev/simulated": "true",
  };
  const { gitVersion } = await cluster.request<{ gitVersion: string }>({ path: "/version" });
  const now = kubeTimestamp(Date.now());
  const ready = { type: "Ready", status: "True", reason: "KubeletReady", message: "The simulated node is ready" };
  const status = {
    capacity,
    allocatable: capacity,
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: logsPort } },
    nodeInfo: { kubeletVersion: gitVersion, operatingSystem: "linux", architecture: arch, osImage: "Simulated" },
    conditions: [{ ...ready, lastHeartbeatTime: now, lastTransitionTime: now }],
  };
  await cluster.create({ apiVersion: "v1", kind: "Node", metadata: { name, labels }, status }).catch(unless(409));
  await cluster.patch(ref, "merge", { status }, { subresource: "status", manager: "kubelet" });

  const timer = setInterval(() => {
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    const metadata = { name, namespace: "kube-node-lease" };
    const spec = { holderIdentity: name, leaseDurationSeconds: 40, renewTime };
    // A renewal that fails is made up for by the next.
    cluster.apply({ apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata, spec }).catch(() => undefined);
  }, HEARTBEAT_MS);
  cluster.signal?.addEventListener("abort", () => clearInterval(timer));
}

export interface NodeOptions {
  cluster: Cluster;
  /** For the API server's requests for logs. It does not check who signed it. */
  serving: KeyPair;
  /** Taken if it is free. */
  pagesPort?: number;
  report?: (line: string) => void;
}

export interface SimulatedNode {
  /** Where `http://HOST.localhost:PORT` shows an environment's page. */
  pagesPort: number;
  /** Gives the address to ask before the page of a gated Ingress is served. */
  setGate(address: URL): void;
  stop(): Promise<void>;
}

/** Joins the simulated node to a control plane that runs on this machine. */
export async function startNode(options: NodeOptions): Promise<SimulatedNode> {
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
    pages.on("request", (request, response) => void servePage(routes, pods, request, response));
    const pagesPort = await listenOnLoopback(pages, options.pagesPort);
    await register(context, await listenOnLoopback(logs));
    return { pagesPort, setGate: (address) => void (routes.gate = address), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
