import type { IncomingMessage, ServerResponse } from "node:http";
import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { type KubeObject, refOf } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import { Controller, type NodeContext } from "./controller";
import { askGate, GATE_ANNOTATION } from "./forward-auth";
import { renderPage, type HtmlPage } from "./page-html";
import type { SimulatedPod } from "./pod";

export interface PageRoutes {
  services: Controller;
  ingresses: Controller;
  /** Unset until a server runs. */
  gate?: URL;
}

/** Gives each LoadBalancer Service and each Ingress the loopback address. */
export async function giveAddresses(context: NodeContext): Promise<PageRoutes> {
  async function give(object: KubeObject): Promise<undefined> {
    if (itemsAt(object, ["status", "loadBalancer", "ingress"]).length > 0) return;
    const status = { loadBalancer: { ingress: [{ ip: "127.0.0.1" }] } };
    const patch = { metadata: { resourceVersion: object.metadata.resourceVersion }, status };
    await context.cluster.patch(refOf(object), "merge", patch, { subresource: "status", manager: "simulated-node" });
  }

  const ingresses = new Controller(context, give);
  const services = new Controller(context, async (service) =>
    textAt(service, ["spec", "type"]) === "LoadBalancer" ? give(service) : undefined,
  );
  await ingresses.start({ apiVersion: "networking.k8s.io/v1", kind: "Ingress" });
  await services.start({ apiVersion: "v1", kind: "Service" });
  return { services, ingresses };
}

const isReady = ({ metadata, status }: SimulatedPod): boolean =>
  !metadata.deletionTimestamp && (status.conditions ?? []).some((c) => c.type === "Ready" && c.status === "True");

function variable(pod: SimulatedPod, name: string): string | undefined {
  return pod.spec.containers.flatMap(({ env = [] }) => env).find((each) => each.name === name)?.value;
}

function commitOf(pod: SimulatedPod): string | undefined {
  const stamp = pod.metadata.annotations?.[annotationKeys.commitStamp];
  return variable(pod, "COMMIT") ?? /[0-9a-f]{7,64}/.exec(stamp ?? "")?.[0];
}

/** The pods that an Ingress sends this host to. */
function podsBehind(ingress: KubeObject, host: string, { services }: PageRoutes, pods: SimulatedPod[]): SimulatedPod[] {
  const { namespace = "" } = ingress.metadata;
  const rule = itemsAt(ingress, ["spec", "rules"]).find((each) => each.host === host);
  const backends = itemsAt(rule, ["http", "paths"]);
  const backend = backends.find(({ path }) => path === "/") ?? backends[0];
  const service = services.get(namespace, textAt(backend, ["backend", "service", "name"]) ?? "");
  const selector = Object.entries(mapAt(service, ["spec", "selector"]) ?? {});
  const selected = ({ metadata }: SimulatedPod): boolean =>
    selector.every(([key, value]) => metadata.labels?.[key] === value);
  return selector.length === 0 ? [] : pods.filter((pod) => pod.metadata.namespace === namespace && selected(pod));
}

function ingressFor(host: string, { ingresses }: PageRoutes): KubeObject | undefined {
  return ingresses.all().find((each) => itemsAt(each, ["spec", "rules"]).some((rule) => rule.host === host));
}

/** The page of the newest ready pod, so that it changes only when a rollout has reached that pod. */
function pageFor(host: string, routes: PageRoutes, pods: SimulatedPod[]): HtmlPage {
  const label = host.replace(/\.localhost$/, "");
  const ingress = ingressFor(host, routes);
  const candidates = ingress
    ? podsBehind(ingress, host, routes, pods)
    : pods.filter(({ metadata }) => metadata.labels?.[labelKeys.environment] === label);
  const known = routes.services.all().some(({ metadata }) => metadata.labels?.[labelKeys.environment] === label);
  if (!ingress && !known && candidates.length === 0) {
    return { status: 404, title: "No such environment", text: `Nothing in the sandbox answers to ${host}.` };
  }
  const title = (ingress ?? candidates[0])?.metadata.labels?.[labelKeys.environment] ?? label;
  const age = (pod: SimulatedPod): string => pod.metadata.creationTimestamp ?? "";
  const ready = candidates.filter(isReady).sort((a, b) => age(b).localeCompare(age(a)));
  const pod = ready.find(commitOf) ?? ready[0];
  if (candidates.every(({ metadata, status }) => metadata.deletionTimestamp ?? status.phase === "Succeeded")) {
    const text = "Nothing is running here. If the environment is asleep, opening it from the dashboard wakes it.";
    return { status: 503, title, text };
  }
  if (!pod) return { status: 503, title, text: "No pod is ready to answer yet. This page reloads by itself." };
  const facts = {
    Branch: variable(pod, "BRANCH"),
    Commit: commitOf(pod),
    Pod: pod.metadata.name,
    Image: pod.spec.containers[0]?.image,
  };
  return { status: 200, title, text: "On a real cluster, your application would answer here.", facts };
}

function sendPage(to: ServerResponse, page: HtmlPage): void {
  to.writeHead(page.status, {
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    ...(page.status === 503 && { refresh: "2" }),
  }).end(renderPage(page));
}

/** Stands in for an ingress controller and the application behind it, for hosts under `.localhost`. */
export async function servePage(
  routes: PageRoutes,
  pods: Controller<SimulatedPod>,
  request: IncomingMessage,
  to: ServerResponse,
): Promise<void> {
  const host = (request.headers.host ?? "").toLowerCase().replace(/\.?(:\d+)?$/, "");
  if (!host.endsWith(".localhost")) {
    const text = "Open an environment's link from the dashboard.";
    return sendPage(to, { status: 404, title: "No such environment", text });
  }
  if (ingressFor(host, routes)?.metadata.annotations?.[GATE_ANNOTATION]) {
    const isAdmitted = routes.gate && (await askGate(routes.gate, request, to).catch(() => false));
    if (to.headersSent) return;
    if (!isAdmitted) return sendPage(to, { status: 503, title: host, text: "The gate does not answer." });
  }
  sendPage(to, pageFor(host, routes, pods.all()));
}
