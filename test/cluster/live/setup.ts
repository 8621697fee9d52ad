import type { TestContext } from "vitest";
import { contextFor, type Installation } from "@/lib/operations/context";
import { EnvironmentController } from "@/lib/controllers/environments/controller";
import { connect } from "@/lib/kube/cluster";
import type { KubeRequest } from "@/lib/kube/transport";
import { LiveIndex } from "@/lib/live/live-index";
import type { DeployRequest, Wait } from "@/lib/model/request";
import { Projects } from "@/lib/config/projects";
import { directOffshoot } from "@/lib/service/offshoot";
import { Store } from "@/lib/store/store";
import { kubectl, uniqueName } from "@/test/support/kubectl";
import { object } from "@/test/support/objects";

export const configMap = (name = "settings") => object("v1", "ConfigMap", name, { data: { key: "value" } });

/** `script` tells the simulated node how the container behaves. */
export function template(name: string, container: object = {}, script: Record<string, string> = {}, spec: object = {}) {
  const annotations = Object.fromEntries(Object.entries(script).map(([k, v]) => [`sandbox.offshoot.dev/${k}`, v]));
  const containers = [{ name: "app", image: "app:1", readinessProbe: { tcpSocket: { port: 80 } }, ...container }];
  return { metadata: { labels: { app: name }, annotations }, spec: { containers, ...spec } };
}

export const deployment = (...[name, ...rest]: Parameters<typeof template>) =>
  object("apps/v1", "Deployment", name, {
    spec: { selector: { matchLabels: { app: name } }, template: template(name, ...rest) },
  });

export const needsSecret = { env: [{ name: "KEY", valueFrom: { secretKeyRef: { name: "jwt", key: "key" } } }] };

/** Reads a stream in the background. */
export function gather<T>(stream: AsyncIterable<T>) {
  const items: T[] = [];
  const ended = (async () => {
    for await (const item of stream) items.push(item);
  })();
  ended.catch(() => {});
  return { items, ended };
}

interface ProcessOptions {
  kubeconfig?: string;
  config?: string;
  /** With an index, as a server has. */
  server?: boolean;
  reconciles?: boolean;
}

/** A control namespace of its own, and processes that work on it. All is removed when the test ends. */
export function installation({ onTestFinished }: TestContext) {
  const control = uniqueName("control");
  const namespaces = new Set([control]);
  const stopper = new AbortController();
  onTestFinished(async () => {
    stopper.abort();
    await kubectl(["delete", "namespace", ...namespaces, "--ignore-not-found", "--wait=false"]);
  });

  async function start({ kubeconfig, config, server, reconciles }: ProcessOptions = {}) {
    const killer = new AbortController();
    const signal = AbortSignal.any([stopper.signal, killer.signal]);
    const cluster = connect({ kubeconfig });
    const requests: KubeRequest[] = [];
    const open = new Set<KubeRequest>();
    const { transport } = cluster;
    const [json, stream] = [transport.json.bind(transport), transport.stream.bind(transport)];
    transport.json = (request, ...rest) => (requests.push(request), json(request, ...rest));
    transport.stream = async (request, ...rest) => {
      requests.push(request);
      const response = await stream(request, ...rest);
      open.add(request);
      return response.once("close", () => open.delete(request));
    };
    const store = new Store(cluster, control);
    const clock = { now: () => Date.now() };
    const index = server ? new LiveIndex({ cluster, store, clock }) : undefined;
    const shared: Installation = { cluster, store, clock, index, projects: await Projects.load(config), served: false };
    index?.start();
    if (reconciles) new EnvironmentController(contextFor(shared, { name: "offshoot" }, signal), index!, () => {});
    signal.addEventListener("abort", () => {
      index?.stop();
      transport.close();
    });
    const offshoot = directOffshoot(shared, { name: "developer" }, signal);
    return {
      ...offshoot,
      index: index!,
      store,
      signal,
      kill: () => killer.abort(),
      /** What it has asked of the cluster, but for its heartbeat. */
      requests: () => requests.filter(({ path }) => path !== "/version"),
      /** The paths of its watches and logs that are open. */
      open: () => [...open].map(({ path }) => path).sort(),
      row: async (name: string) => (await offshoot.list({})).items.find((row) => row.name === name),
      deploy(name: string, objects: object[], request: DeployRequest = {}, wait: Wait = "applied") {
        namespaces.add(request.namespace ?? name);
        const files = [{ path: "app.yaml", text: objects.map((each) => JSON.stringify(each)).join("\n---\n") }];
        return offshoot.run({ type: "deploy", request: { name, files, ...request } }, { wait });
      },
    };
  }

  async function namespace(name = uniqueName("shared")) {
    namespaces.add(name);
    await kubectl(["create", "namespace", name]);
    return name;
  }

  return { control, start, namespace };
}
