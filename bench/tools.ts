import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { KubeObject } from "@/lib/kube/object";
import { changesCluster, Plan } from "@/lib/model/plan";
import { Result } from "@/lib/model/request";
import { outputOf, runProgram } from "@/lib/programs/run";
import { timed } from "./figures";
import { toYaml } from "./manifests";
import type { Rig } from "./rig";
import { CLI, startServer } from "./server";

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

export async function openTools({ cluster, kubeconfig, folder, programs }: Rig): Promise<Tools> {
  const chart = join(folder, "chart");
  const file = join(chart, "templates", "all.yaml");
  const config = join(folder, "deploys.yaml");
  await mkdir(join(chart, "templates"), { recursive: true });
  await writeFile(join(chart, "Chart.yaml"), "apiVersion: v2\nname: bench\nversion: 1.0.0\n");
  await writeFile(config, "projects: {bench: {source: {directory: chart}, manifests: templates/all.yaml}}\n");
  const env = {
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: join(folder, "kubectl-cache"),
    OFFSHOOT_NAMESPACE: "bench-deploys",
  };
  const options = { env, timeoutMs: 600_000 };
  const server = await startServer(config, env);
  const target = (name: string): object => ({ project: "bench", branch: "main", name });
  const makeNamespace = (name: string): Promise<unknown> =>
    cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

  const tools: Tools["tools"] = {
    server: {
      deploy: (name, changes) => timedDeploy(() => server.call("POST", "/deploys?wait=applied", target(name)), changes),
      async preview(name) {
        let answer = "";
        const time = await timed(async () => (answer = await server.call("POST", "/plans", target(name))));
        checkPlan(Plan.parse(JSON.parse(answer)), 1);
        return time;
      },
    },
    cli: {
      deploy(name, changes) {
        const args = [CLI, "deploy", name, "-f", file, "--no-wait", "-o", "json"];
        return timedDeploy(() => outputOf(process.execPath, args, options), changes);
      },
    },
    kubectl: {
      async deploy(name) {
        await makeNamespace(name);
        return timed(() => outputOf(programs.kubectl, ["apply", "--server-side", "-n", name, "-f", file], options));
      },
      preview: (name) =>
        timed(async () => {
          const { code, stderr } = await runProgram(
            programs.kubectl,
            ["diff", "--server-side", "-n", name, "-f", file],
            options,
          );
          if (code !== 1) throw new Error(`kubectl diff showed no difference: ${stderr}`);
        }),
    },
    helm: {
      async deploy(name) {
        await makeNamespace(name);
        return timed(() => outputOf(programs.helm, ["upgrade", "--install", name, chart, "-n", name], options));
      },
    },
  };
  return { tools, write: (objects) => writeFile(file, toYaml(objects)), stop: server.stop };
}
