import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setAt } from "@/lib/kube/path";
import { EnvironmentList } from "@/lib/model/environment";
import { Store } from "@/lib/store/store";
import { application, toYaml } from "./manifests";
import type { Rig } from "./rig";
import { startServer, type Server } from "./server";

export const CONTROL_NAMESPACE = "bench-crowd";
/** Where the environments that come and go live, so that no teardown waits for the namespace controller. */
export const SHARED_NAMESPACE = "bench-shared";

/** What tells one environment from another. Each has the same length for every index, as a copy's bytes need. */
export function marksOf(index: number): Record<"name" | "ticket" | "team", string> {
  const digits = String(index).padStart(5, "0");
  return { name: `crowd-${digits}`, ticket: `ticket-${digits}`, team: `team-${10 + (index % 20)}` };
}

export function nameOf(index: number): string {
  return marksOf(index).name;
}

/** With `headless`, a Service has no address, which its copies would share. */
export async function startCrowdServer(folder: string, kubeconfig: string, { headless = false } = {}): Promise<Server> {
  const config = join(folder, "crowd.yaml");
  const project = (manifests: string): object => ({ source: { directory: "." }, manifests });
  const projects = {
    crowd: { ...project("crowd-app.yaml"), url: "https://${ENVIRONMENT}.review.example.com" },
    passing: { ...project("passing-app.yaml"), namespace: SHARED_NAMESPACE },
  };
  const objects = application("web");
  for (const object of objects) if (headless && object.kind === "Service") setAt(object, ["spec", "clusterIP"], "None");
  await writeFile(join(folder, "crowd-app.yaml"), toYaml(objects));
  await writeFile(join(folder, "passing-app.yaml"), toYaml(application("${ENVIRONMENT}")));
  await writeFile(config, JSON.stringify({ projects }));
  return startServer(config, { KUBECONFIG: kubeconfig, OFFSHOOT_NAMESPACE: CONTROL_NAMESPACE });
}

export async function totalOf(server: Server, query: string): Promise<number> {
  return EnvironmentList.parse(JSON.parse(await server.call("GET", `/environments?limit=1&${query}`))).total;
}

/** Launches an environment with a namespace, a Deployment, a Service and a pod. */
export async function launch(server: Server, index: number, wait: "applied" | "ready"): Promise<void> {
  const { name, ticket, team } = marksOf(index);
  const branch = `feature/${ticket}-${["checkout", "search", "login", "report"][index % 4]}`;
  const labels = { team, tier: index % 3 === 0 ? "web" : "api" };
  await server.call("POST", `/deploys?wait=${wait}`, { project: "crowd", name, branch, labels });
}

/** Changes a record behind the server's back, as another server or a command line would. */
export async function changeInCluster({ cluster }: Rig, name: string, mark: string): Promise<void> {
  await new Store(cluster, CONTROL_NAMESPACE).update(name, (record) => ({
    ...record,
    commitMessage: mark,
    labels: { ...record.labels, mark },
    ownLabels: { ...record.ownLabels, mark },
  }));
}
