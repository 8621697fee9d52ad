import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { KubeObject } from "@/lib/kube/object";
import { changesCluster, Plan } from "@/lib/model/plan";
import { Result } from "@/lib/model/request";
import { outputOf, runProgram } from "@/lib/programs/run";
import { timed } from "./figures";
import { toYaml } from "./manifests";
import type { Rig } from "./rig";
import { CLI, startServer, type Server } from "./server";

export type ToolName = "server" | "cli" | "kubectl" | "helm";

/** Each gives its time in milliseconds, and throws unless the tool did what was asked. */
interface Tool {
  /** `changes` is how many objects must differ, if that is known. */
  deploy(namespace: string, changes?: number): Promise<number>;
  preview?(namespace: string): Promise<number>;
}

export interface Tools {
  tools: Record<ToolName, Tool>;
  /** Writes the one file that all tools read. */
  write(objects: KubeObject[]): Promise<void>;
  stop(): Promise<void>;
}

function checkPlan(plan: Plan, changes: number | undefined): void {
  const found = plan.changes.filter(changesCluster).length;
  if (plan.blockers.length > 0 || found !== (changes ?? found)) {
    throw new Error(`Offshoot planned ${found} changes, with the blockers ${JSON.stringify(plan.blockers)}.`);
  }
}

export async function timedDeploy(deploy: () => Promise<string>, changes: number | undefined): Promise<number> {
  let answer = "";
  const time = await timed(async () => (answer = await deploy()));
  const result = Result.parse(JSON.parse(answer));
  if (result.status === "failed") throw new Error(`The deploy failed: ${JSON.stringify(result.problems)}`);
  checkPlan(result, changes);
  return time;
}

export function serverTool(server: Server, project: string): Tool {
  const target = (name: string): object => ({ project, branch: "main", name });
  return {
    deploy: (name, changes) => timedDeploy(() => server.call("POST", "/deploys?wait=applied", target(name)), changes),
    async preview(name) {
      let answer = "";
      const time = await timed(async () => (answer = await server.call("POST", "/plans", target(name))));
      checkPlan(Plan.parse(JSON.parse(answer)), 1);
      return time;
    },
  };
}

function optionsFor({ kubeconfig, folder }: Rig): { env: Record<string, string>; timeoutMs: number } {
  return { env: { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(folder, "kubectl-cache") }, timeoutMs: 600_000 };
}

/** The namespace is made before the clock starts. */
async function timedIn(rig: Rig, name: string, program: string, args: string[]): Promise<number> {
  await rig.cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  return timed(() => outputOf(program, [...args, "-n", name], optionsFor(rig)));
}

export function kubectlTool(rig: Rig, flag: "-f" | "-k", path: string): Tool {
  const { kubectl } = rig.programs;
  return {
    deploy: (name) => timedIn(rig, name, kubectl, ["apply", "--server-side", flag, path]),
    preview: (name) =>
      timed(async () => {
        const { code, stderr } = await runProgram(
          kubectl,
          ["diff", "--server-side", "-n", name, flag, path],
          optionsFor(rig),
        );
        if (code !== 1) throw new Error(`kubectl diff showed no difference: ${stderr}`);
      }),
  };
}

export function helmTool(rig: Rig, chart: string): Tool {
  return { deploy: (name) => timedIn(rig, name, rig.programs.helm, ["upgrade", "--install", name, chart]) };
}

/** The server writes its trace to `traceFile` when it stops. */
export async function openTools(rig: Rig, traceFile: string): Promise<Tools> {
  const chart = join(rig.folder, "chart");
  const file = join(chart, "templates", "all.yaml");
  const config = join(rig.folder, "deploys.yaml");
  await mkdir(join(chart, "templates"), { recursive: true });
  await writeFile(join(chart, "Chart.yaml"), "apiVersion: v2\nname: bench\nversion: 1.0.0\n");
  await writeFile(config, "projects: {bench: {source: {directory: chart}, manifests: templates/all.yaml}}\n");
  const env = { KUBECONFIG: rig.kubeconfig, OFFSHOOT_NAMESPACE: "bench-deploys" };
  const server = await startServer(config, { ...env, BENCH_TRACE: traceFile });
  const tools: Tools["tools"] = {
    server: serverTool(server, "bench"),
    cli: {
      deploy(name, changes) {
        const args = [CLI, "deploy", name, "-f", file, "--no-wait", "-o", "json"];
        return timedDeploy(() => outputOf(process.execPath, args, { ...optionsFor(rig), env }), changes);
      },
    },
    kubectl: kubectlTool(rig, "-f", file),
    helm: helmTool(rig, chart),
  };
  return { tools, write: (objects) => writeFile(file, toYaml(objects)), stop: server.stop };
}
