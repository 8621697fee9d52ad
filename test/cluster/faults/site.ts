import type { TestContext } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import { connect } from "@/lib/kube/cluster";
import type { Command, DeployOptions } from "@/lib/model/request";
import { Projects } from "@/lib/config/projects";
import { directOffshoot } from "@/lib/service/offshoot";
import { Store } from "@/lib/store/store";
import { documents, user } from "@/test/cluster/cli/harness";
import { startFaultProxy, type Exchange } from "@/test/support/fault-proxy";
import { kubectl } from "@/test/support/kubectl";
import { startServer } from "@/test/support/server";

export const isAbout = ({ path, body }: Exchange, name: string) => path.includes(name) || body.includes(name);

/** A control namespace, a namespace to share, and processes that work on them. All goes when the test ends. */
export async function site(test: TestContext) {
  const cli = user(test);
  const { control, name: shared } = cli;
  const config = cli.write(
    "offshoot.yaml",
    `projects:
  own: {source: {directory: .}, manifests: app.yaml}
  shared: {source: {directory: .}, manifests: app.yaml, namespace: ${shared}}
  adopting: {source: {directory: .}, manifests: app.yaml, namespace: ${shared}, allow: {objects: ["*"]}}
`,
  );
  cli.write("app.yaml", "");
  const namespace = (name: string) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  await kubectl(["create", "-f", "-"], documents(namespace(shared), namespace(control)));
  const ending = new AbortController();
  const ours = `offshoot.dev/control=${control}`;
  test.onTestFinished(async () => {
    ending.abort();
    await kubectl(["delete", "namespaces", "-l", ours, "--wait=false"]);
  });
  const items = async (...args: string[]): Promise<any[]> =>
    JSON.parse(await kubectl(["get", ...args, "-o", "json"])).items;

  return {
    cli,
    control,
    shared,
    config,
    signal: ending.signal,
    async proxy(meddle: (exchange: Exchange) => unknown) {
      const proxy = await startFaultProxy(meddle);
      test.onTestFinished(proxy.stop);
      return proxy;
    },
    /** The built server. */
    async server(kubeconfig = process.env.KUBECONFIG!, env: Record<string, string> = {}, port = 0) {
      const server = await startServer({
        config,
        port,
        env: { OFFSHOOT_NAMESPACE: control, KUBECONFIG: kubeconfig, ...env },
      });
      test.onTestFinished(async () => void (await server.stop("SIGKILL")));
      return { ...server, client: httpOffshoot({ baseUrl: server.origin, token: server.token }) };
    },
    /** What a command line runs, without the cost of a process. */
    async engine(kubeconfig?: string) {
      const cluster = connect({ kubeconfig });
      test.onTestFinished(() => cluster.transport.close());
      const store = new Store(cluster, control);
      const installation = { cluster, store, projects: await Projects.load(config), clock: Date, served: false };
      return { ...directOffshoot(installation, { name: "developer" }, ending.signal), store };
    },
    /** The control namespace, as kubectl has it. */
    async stored() {
      const all = await items("configmaps,secrets,leases", "-n", control, "-l", "offshoot.dev/holds");
      const holding = (what: string) => all.filter(({ metadata }) => metadata.labels["offshoot.dev/holds"] === what);
      const records = holding("record").map(({ data }) => ({
        ...JSON.parse(data.record),
        inventory: JSON.parse(data.inventory),
      }));
      return {
        record: (name: string) => records.find((record) => record.name === name),
        revisions: (name: string) =>
          holding("revision").filter(({ metadata }) => metadata.name.includes(`${name}.`)).length,
        leases: holding("lease").map(({ metadata }) => metadata.name),
      };
    },
    /** The environments' objects, and the claims that their StatefulSets made. */
    async live() {
      const [labelled, claims] = await Promise.all([
        items("namespaces,configmaps,services,statefulsets", "-A", "-l", ours),
        items("pvc", "-n", shared),
      ]);
      return [...labelled, ...claims];
    },
    /** The environments' own namespaces and their objects, and all in the shared one, whoever made it. */
    async everything() {
      const [labelled, sharing] = await Promise.all([
        items("namespaces,configmaps,services", "-A", "-l", ours),
        items("configmaps,services,statefulsets,jobs,pvc", "-n", shared),
      ]);
      return [...labelled.filter(({ metadata }) => metadata.namespace !== shared), ...sharing];
    },
  };
}

export function deploy(name: string, objects: object[], options?: DeployOptions, project = "shared"): Command {
  const files = [{ path: "app.yaml", text: documents(...objects) }];
  return { type: "deploy", request: { name, project, files, options } };
}
