import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { connect } from "@/lib/kube/cluster";
import { locate } from "@/lib/programs/locate";
import { ControlPlane, servers } from "@/lib/sandbox/control-plane";
import { SandboxCredentials } from "@/lib/sandbox/credentials";
import { readSandboxState } from "@/lib/sandbox/data-folder";
import { startSandbox, type Sandbox } from "@/lib/sandbox/sandbox";
import { CONTROL_NAMESPACE, launch, marksOf, nameOf, startCrowdServer } from "./crowd";
import { Etcd, type Entry } from "./etcd";
import { until } from "./rig";

/** How many are launched for real. It is a multiple of the kinds of branch and of tier. */
const ORIGINALS = 12;
/** What a server reads to start, to list and to look for leftovers. Revisions, events and accounts are not copied. */
const COPIED = new RegExp(
  `^/registry/(configmaps/${CONTROL_NAMESPACE}|namespaces|deployments|replicasets|pods|services/\\w+|endpointslices)/`,
);
/** The copies' last deploys are spread over this time, so that three in ten are stale. */
const SPREAD_MS = 20 * 864e5;

/** A quarter of them are then redeployed twice, and one is put to sleep. */
async function launchOriginals(directory: string, folder: string): Promise<void> {
  const sandbox = await startSandbox({ directory, report: console.error });
  try {
    const server = await startCrowdServer(folder, sandbox.kubeconfig, { headless: true });
    const live = async (_: unknown, index: number): Promise<void> => {
      const ask = (action: string): Promise<string> =>
        server.call("POST", `/environments/${nameOf(index)}/${action}?wait=ready`, {});
      await launch(server, index, "ready");
      for (const action of index % 4 === 1 ? ["redeploy", "redeploy"] : index === 6 ? ["sleep"] : []) await ask(action);
    };
    await Promise.all(Array.from({ length: ORIGINALS }, live)).finally(server.stop);
  } finally {
    await sandbox.stop();
  }
}

/** Objects are stored as Protocol Buffers, which stay valid as long as no text changes its length. */
function copyOf(original: Entry[], index: number): Entry[] {
  const [from, to] = [marksOf(index % ORIGINALS), marksOf(index)];
  const earlier = (time: string): string => new Date(Date.parse(time) - ((index * 0.618) % 1) * SPREAD_MS).toJSON();
  const vary = (bytes: string): string =>
    bytes
      .replaceAll(from.name, to.name)
      .replaceAll(from.ticket, to.ticket)
      .replaceAll(from.team, to.team)
      .replace(/(-[\da-f]{4}-[\da-f]{4}-[\da-f]{7})[\da-f]{5}/g, `$1${to.name.slice(-5)}`)
      .replace(/(?<="(?:createdAt|deployedAt)":")[^"]{24}(?=")/g, earlier);
  return original.map(([key, value]) => [vary(key), vary(value)]);
}

async function writeCopies(etcd: Etcd, size: number): Promise<void> {
  const stored = (await etcd.entries()).filter(([key]) => COPIED.test(key));
  const originals = Array.from({ length: ORIGINALS }, (_, index) =>
    stored.filter(([key]) => key.includes(nameOf(index))),
  );
  let entries: Entry[] = [];
  for (let index = ORIGINALS; index < size; index++) {
    entries.push(...copyOf(originals[index % ORIGINALS] ?? [], index));
    if (entries.length < 1000 && index < size - 1) continue;
    await etcd.put(entries);
    entries = [];
  }
}

/** Until it has read etcd, an API server is far busier than one that has been running. */
async function untilCached(kubeconfig: string, size: number): Promise<void> {
  const cluster = connect({ kubeconfig });
  // Version 0 is answered from the cache, and a list of the whole cluster only once that is filled.
  const has = (path: string, field: string): Promise<boolean> =>
    cluster
      .request<{ items: unknown[] }>({ path, query: { resourceVersion: 0, fieldSelector: field } })
      .then(({ items }) => items.length > 0)
      .catch(() => false);
  const last = `metadata.namespace=${nameOf(size - 1)}`;
  const paths = ["/api/v1/services", "/apis/apps/v1/deployments", "/apis/apps/v1/replicasets"];
  for (const path of paths) await until(`the API server's cache of ${path}`, () => has(path, last), 1000);
  await until("the API server's cache of pods", () => has("/api/v1/pods", `metadata.namespace=${nameOf(0)}`), 1000);
  cluster.transport.close();
}

/**
 * etcd and an API server with `size` environments, of which all but a few were written straight to etcd. No controller
 * runs, so their objects stay as they are. `directory` keeps them for the next run.
 */
export async function startCopies(
  parent: string,
  folder: string,
  size: number,
): Promise<Pick<Sandbox, "kubeconfig" | "stop">> {
  const directory = join(parent, `copies-${size}`);
  const complete = join(directory, "complete");
  const isNew = !existsSync(complete);
  if (isNew) await rm(directory, { recursive: true, force: true }).then(() => launchOriginals(directory, folder));
  const credentials = new SandboxCredentials(directory, (await readSandboxState(directory)).token ?? "");
  const { plane } = await ControlPlane.start({ directory, programs: await locate(servers, {}), credentials });
  try {
    if (isNew) {
      console.error(`Copying ${ORIGINALS} environments to make ${size}`);
      await writeCopies(new Etcd(plane.etcdUrl, credentials.etcd), size);
      await writeFile(complete, "");
    }
    await untilCached(plane.kubeconfig, size);
    return { kubeconfig: plane.kubeconfig, stop: () => plane.stop() };
  } catch (error) {
    await plane.stop();
    throw error;
  }
}
