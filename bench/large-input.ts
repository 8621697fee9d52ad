import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/kube/cluster";
import { ms, printTable, timed, type Figure } from "./figures";
import type { Rig } from "./rig";
import { startServer, type Server } from "./server";

const GOAL_MS = 250;
const DEPLOY_ROUNDS = 5;
const GROUP = "bench.offshoot.dev";

const definition = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `tables.${GROUP}` },
  spec: {
    group: GROUP,
    scope: "Namespaced",
    names: { kind: "Table", plural: "tables" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

function documents(count: number, one: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => one(index)).join("\n---\n");
}

function tables(count: number, digit: number): string {
  const numbers = Array<number>(190_000).fill(digit).join();
  return documents(count, (n) => `apiVersion: ${GROUP}/v1\nkind: Table\nmetadata: {name: t${n}}\nspec: [${numbers}]`);
}

function configMaps(count: number, keys: number, value: string): string {
  const data = Array.from({ length: keys }, (_, n) => `  key-${n}: ${value}\n`).join("");
  return documents(count, (n) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c${n}}\ndata:\n${data}`);
}

type Write = (project: string, files: Record<string, string>) => Promise<void>;

/** A deploy's floor: as many writes in a row as it has rounds, sent from this process straight to the API server. */
function bareWrites(cluster: Cluster): Promise<number> {
  const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "floor", namespace: "default" } };
  return timed(async () => {
    for (let n = 0; n < DEPLOY_ROUNDS; n++) await cluster.apply({ ...object, data: { at: `${performance.now()}` } });
  });
}

/** The slowest /healthz, deploy of one ConfigMap and floor of that, each asked again and again until `work` ends. */
async function meanwhile(cluster: Cluster, server: Server, write: Write, work: Promise<unknown>): Promise<Figure[]> {
  let done = false;
  const slowest = async (title: string, pause: number, ask: () => Promise<number>): Promise<Figure> => {
    let most = 0;
    for (; !done; await sleep(pause)) most = Math.max(most, await ask());
    return [`  Meanwhile, the slowest ${title}`, ms(most), ms(GOAL_MS), most < GOAL_MS];
  };
  const [health, deploys, [title, floor]] = await Promise.all([
    slowest("/healthz", 20, () => timed(async () => (await fetch(new URL("/healthz", server.link))).text())),
    slowest("deploy of another", 300, () => deploySmall(server, write)),
    slowest(`${DEPLOY_ROUNDS} writes with no server between`, 300, () => bareWrites(cluster)),
    work.finally(() => (done = true)),
  ]);
  return [health, deploys, [title, floor]];
}

async function deploySmall(server: Server, write: Write): Promise<number> {
  await write("small", { "all.yaml": configMaps(1, 1, `v${performance.now()}`) });
  return timed(() => server.call("POST", "/deploys?wait=applied", { project: "small", branch: "main" }));
}

/** What one branch's largest input, admitted or refused, costs everybody else. */
export async function benchLargeInput({ cluster, kubeconfig, folder }: Rig): Promise<void> {
  const write: Write = async (project, files) => {
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(folder, project, path)), { recursive: true });
      await writeFile(join(folder, project, path), content);
    }
  };
  const run = randomBytes(3).toString("hex");
  const project = (name: string): object => ({ source: { directory: name }, allow: { kinds: [`Table.${GROUP}`] } });
  const projects = Object.fromEntries(["small", "large", "runaway"].map((name) => [name, project(name)]));
  for (const name of Object.keys(projects)) await mkdir(join(folder, name), { recursive: true });
  await write(".", { "large-input.yaml": JSON.stringify({ projects }) });
  await cluster.apply(definition);
  const env = { KUBECONFIG: kubeconfig, OFFSHOOT_NAMESPACE: `bench-large-${run}` };
  const server = await startServer(join(folder, "large-input.yaml"), env);

  const figures: Figure[] = [];
  /** Throws unless each answer holds `expected`. */
  async function measure(
    title: string,
    path: string,
    targets: object[],
    expected: string,
    goal?: number,
  ): Promise<void> {
    console.error(title);
    const ask = async (target: object): Promise<void> => {
      const answer = await text(await server.open("POST", path, { branch: "main", ...target }));
      if (!answer.includes(expected)) throw new Error(`${title}: ${answer.slice(0, 1000)} ... ${answer.slice(-1000)}`);
    };
    const work = timed(() => Promise.all(targets.map(ask)));
    const others = await meanwhile(cluster, server, write, work);
    const time = await work;
    figures.push(goal ? [title, ms(time), ms(goal), time < goal] : [title, ms(time)], ...others);
  }
  const [DEPLOY, PLAN] = ["/deploys?wait=applied", "/plans"];
  const large = (name: string): object[] => [{ project: "large", name: `${name}-${run}` }];
  try {
    for (let round = 0; round < 3; round++) await deploySmall(server, write);
    figures.push(["A deploy of one ConfigMap, alone", ms(await deploySmall(server, write))]);
    await write("large", { "all.yaml": tables(20, 1) });
    await measure("Refusing 20 objects of 190,000 numbers", DEPLOY, large("numbers"), "for one environment", 2000);
    await write("large", { "all.yaml": tables(4, 1) });
    await measure("Launching 4 of them, the most that is admitted", DEPLOY, large("numbers"), "Applied 5 changes");
    await write("large", { "all.yaml": tables(4, 2) });
    await measure("Deploying a change of every number", DEPLOY, large("numbers"), "Applied 4 changes");
    await write("large", { "all.yaml": configMaps(2000, 180, "some-longer-text-of-one-value") });
    await measure("Previewing 2,000 objects, 15 MB", PLAN, large("many"), '"blockers":[]');
    await write("runaway", {
      "Chart.yaml": "apiVersion: v2\nname: runaway\nversion: 1.0.0\n",
      "templates/all.yaml": '{{ $text := "x" }}{{ range until 40 }}{{ $text = print $text $text }}{{ end }}',
    });
    const twice = ["a", "b"].map((name) => ({ project: "runaway", name }));
    await measure("Refusing two charts that grow without end", PLAN, twice, "MiB of memory");
    figures.push(["The server's memory at its highest", `${Math.round(server.megabytes().peak)} MB`]);
    printTable("Large input", figures);
  } finally {
    await server.stop();
  }
}
