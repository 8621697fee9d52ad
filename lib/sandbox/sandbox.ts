import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { connect, type Cluster } from "@/lib/kube/cluster";
import { itemsAt } from "@/lib/kube/path";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { locate } from "@/lib/programs/locate";
import { ControlPlane, servers } from "./control-plane";
import { SandboxCredentials } from "./credentials";
import { holdFolder, readSandboxState, saveSandboxState, writePrivately } from "./data-folder";
import { startNode, type SimulatedNode } from "./node/node";
import { NODE_NAME } from "./node/pod";

export interface SandboxOptions {
  /** Holds the cluster's data, credentials and logs. */
  directory: string;
  /** Receives a line for each slow step. */
  report?: (line: string) => void;
  /** Aborts a start that is under way. */
  signal?: AbortSignal;
  /** The data need not survive a stop, so etcd does not wait for the disk. */
  throwaway?: boolean;
}

export interface Sandbox extends Pick<SimulatedNode, "pagesPort" | "setGate"> {
  /** The path of an administrator's kubeconfig. The file appears once the cluster is ready. */
  kubeconfig: string;
  /** Resolves if one of the cluster's servers ends by itself. */
  failed: Promise<OffshootError>;
  stop(): Promise<void>;
}

function offerOwnCluster(error: unknown): never {
  if (!isOffshootError(error) || error.code !== "program-unavailable") throw error;
  const platform = process.platform === "linux" ? "" : " Kubernetes publishes its servers for Linux only.";
  throw new OffshootError({
    ...error,
    message: `The sandbox cannot start.${platform} ${error.message}`,
    fix: `${error.fix} Or run the example on a cluster of your own, such as kind or Docker Desktop: \`offshoot demo --context NAME\`.`,
  });
}

/** A pod needs a ServiceAccount and a node without the taint of a new one. Both come from the controllers. */
async function takesPods(cluster: Cluster): Promise<boolean> {
  const account = await cluster.get({
    apiVersion: "v1",
    kind: "ServiceAccount",
    namespace: "default",
    name: "default",
  });
  const node = await cluster.get({ apiVersion: "v1", kind: "Node", name: NODE_NAME });
  const isNew = itemsAt(node, ["spec", "taints"]).some(({ key }) => key === "node.kubernetes.io/not-ready");
  return account !== undefined && node !== undefined && !isNew;
}

/** A real control plane with one simulated node. Nothing of it outlives this process. */
export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { report, signal, throwaway } = options;
  const directory = resolve(options.directory);
  const kubeconfig = join(directory, "kubeconfig");
  const undo = [await holdFolder(directory)];
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopped ??= undo.reduceRight((done, next) => done.then(next), Promise.resolve()));

  try {
    await rm(kubeconfig, { force: true });
    const programs = await locate(servers, { report, signal }).catch(offerOwnCluster);
    const before = await readSandboxState(directory);
    const credentials = new SandboxCredentials(directory, before.token ?? randomBytes(24).toString("hex"));

    report?.("Starting the sandbox cluster");
    const planeOptions = { directory, programs, credentials, preferredPort: before.apiPort, throwaway, signal };
    const { plane, serving } = await ControlPlane.start(planeOptions);
    undo.push(() => plane.stop());
    plane.startControllers();

    const cluster = connect({ kubeconfig: plane.kubeconfig });
    undo.push(async () => cluster.transport.close());
    const node = await startNode({ cluster, serving, pagesPort: before.pagesPort, report });
    undo.push(node.stop);
    if (before.pagesPort && before.pagesPort !== node.pagesPort) {
      report?.(`Port ${before.pagesPort} is taken, so an environment's link works only after its next deploy`);
    }
    await saveSandboxState(directory, { apiPort: plane.port, pagesPort: node.pagesPort, token: credentials.token });

    await plane.until("controller manager", () => takesPods(cluster));
    await writePrivately(kubeconfig, credentials.kubeconfig(plane.port, serving));
    return { kubeconfig, pagesPort: node.pagesPort, setGate: node.setGate, failed: plane.failed(), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
