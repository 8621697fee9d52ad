import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { EnvironmentList } from "@/lib/model/environment";
import { Store } from "@/lib/store/store";
import { application, toYaml } from "./manifests";
import { until, type Rig } from "./rig";
import { startServer, type Server } from "./server";

const CONTROL_NAMESPACE = "bench-crowd";
/** Where the environments that come and go live, so that no teardown waits for the namespace controller. */
const SHARED_NAMESPACE = "bench-shared";

export function nameOf(index: number): string {
  return `crowd-${index}`;
}

export async function startCrowdServer(rig: Rig, kubeconfig: string): Promise<Server> {
  const config = join(rig.folder, "crowd.yaml");
  const project = (manifests: string): object => ({ source: { directory: "." }, manifests });
  const projects = {
    crowd: { ...project("crowd-app.yaml"), url: "https://${ENVIRONMENT}.review.example.com" },
    passing: { ...project("passing-app.yaml"), namespace: SHARED_NAMESPACE },
  };
  await rig.cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: SHARED_NAMESPACE } });
  await writeFile(join(rig.folder, "crowd-app.yaml"), toYaml(application("web")));
  await writeFile(join(rig.folder, "passing-app.yaml"), toYaml(application("${ENVIRONMENT}")));
  await writeFile(config, JSON.stringify({ projects }));
  return startServer(config, { KUBECONFIG: kubeconfig, OFFSHOOT_NAMESPACE: CONTROL_NAMESPACE });
}

export async function totalOf(server: Server, query: string): Promise<number> {
  return EnvironmentList.parse(JSON.parse(await server.call("GET", `/environments?limit=1&${query}`))).total;
}

/** Launches what is missing of `size` environments, each with a namespace, a Deployment, a Service and a pod. */
export async function launchCrowd(rig: Rig, size: number): Promise<void> {
  const heads = await new Store(rig.cluster, CONTROL_NAMESPACE).heads();
  const there = new Set(
    heads.filter(({ rollout, failure }) => rollout.tracked.length > 0 && failure.length === 0).map(({ name }) => name),
  );
  const missing = Array.from({ length: size }, (_, index) => index).filter((index) => !there.has(nameOf(index)));
  if (missing.length === 0) return;
  const server = await startCrowdServer(rig, rig.kubeconfig);
  try {
    await pLimit(8).map(missing, async (index) => {
      if (index % 250 === 0) console.error(`Launching environment ${index + 1} of ${size}`);
      const branch = `feature/ticket-${index}-${["checkout", "search", "login", "report"][index % 4]}`;
      const labels = { team: `team-${index % 20}`, tier: index % 3 === 0 ? "web" : "api" };
      await server.call("POST", "/deploys?wait=applied", { project: "crowd", name: nameOf(index), branch, labels });
    });
    await until("every environment to be ready", async () => (await totalOf(server, "status=ready")) >= size, 2000);
  } finally {
    await server.stop();
  }
}

/** Changes a record behind the server's back, as another server or a command line would. */
export async function changeInCluster({ cluster }: Rig, name: string, mark: string): Promise<void> {
  await new Store(cluster, CONTROL_NAMESPACE).update(name, (record) => ({
    ...record,
    commitMessage: mark,
    labels: { ...record.labels, mark },
  }));
}
