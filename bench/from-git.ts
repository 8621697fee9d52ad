import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { KubeObject } from "@/lib/kube/object";
import { outputOf } from "@/lib/programs/run";
import { ROUND_TRIP_MS, startDistantRoute } from "./distance";
import { median, ms, printTable, type Figure } from "./figures";
import { floorOf, type Run } from "./floor";
import { AppRepository, initRepository, type Layout } from "./repository";
import { settle, until, type Rig } from "./rig";
import { startServer, type Server } from "./server";
import { kubectlTool, helmTool, serverTool } from "./tools";
import { during, epochNow, roundsOf, timeline, type Trace } from "./trace";

type Distance = "near" | "away";

interface Row {
  name: string;
  title: string;
  project: Layout | "webhook";
  work: "deploy" | "preview";
  /** The command to compare with, and how many times as fast Offshoot should be. */
  beside?: Record<Distance, number> & { command: string };
}

const rows: Row[] = [
  {
    name: "chart",
    title: "Chart deploy",
    project: "chart",
    work: "deploy",
    beside: { command: "helm upgrade", near: 4, away: 10 },
  },
  {
    name: "kustomize",
    title: "Kustomize deploy",
    project: "kustomize",
    work: "deploy",
    beside: { command: "kubectl apply -k", near: 3, away: 6 },
  },
  {
    name: "preview",
    title: "Kustomize preview",
    project: "kustomize",
    work: "preview",
    beside: { command: "kubectl diff -k", near: 4, away: 16 },
  },
  { name: "webhook", title: "From a webhook to the first write", project: "webhook", work: "deploy" },
];
export const gitRows = rows.flatMap(({ name }) => [`${name}-near`, `${name}-away`]);

const WEBHOOK_GOAL_MS = 1000;
/** Not counted: they fill each tool's caches, as earlier work would have. */
const WARM_UP_ROUNDS = 2;

interface Measured {
  row: Row;
  distance: Distance;
  app: AppRepository;
  /** The environment, and its namespace. */
  name: string;
  ours: Run[];
  theirs: number[];
}

async function deliverPush(server: Server, secret: string): Promise<void> {
  const body = JSON.stringify({
    ref: "refs/heads/main",
    after: "1".repeat(40),
    repository: { full_name: "bench/webhook" },
  });
  const signature = createHmac("sha256", secret).update(body).digest("hex");
  const headers = { "x-gitea-event": "push", "x-gitea-delivery": randomUUID(), "x-gitea-signature": signature };
  const answer = await fetch(new URL("/api/v1/webhooks/webhook", server.link), { method: "POST", headers, body });
  const receipt = await answer.text();
  if (!receipt.includes('"received"')) throw new Error(`The webhook was not taken: ${receipt}`);
}

/** `rig` leads to the cluster by the route that is measured. `launched` has the namespaces that exist. */
async function measure(
  rig: Rig,
  server: Server,
  secret: string,
  into: Measured,
  rounds: number,
  launched: Set<string>,
): Promise<void> {
  const { row, app, name } = into;
  const ours = serverTool(server, row.project);
  const theirs =
    row.beside && (app.layout === "chart" ? helmTool(rig, app.folder) : kubectlTool(rig, "-k", app.folder));
  const other = `${name}-other`;
  if (!launched.has(name)) {
    await ours.deploy(name);
    await theirs?.deploy(other);
    for (const namespace of [name, other]) await settle(rig, namespace);
    launched.add(name);
  }
  const shows = async (): Promise<boolean> =>
    JSON.stringify(await rig.cluster.list({ apiVersion: "apps/v1", kind: "Deployment" }, { namespace: name })).includes(
      app.change,
    );
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    await app.push(row.work);
    const start = epochNow();
    const time = await (theirs
      ? row.work === "deploy"
        ? ours.deploy(name, 1)
        : ours.preview?.(name)
      : deliverPush(server, secret).then(() => until("the push", shows, 1000)));
    if (round >= 0) into.ours.push({ start, end: time ? start + time + 1 : epochNow(), change: app.change });
    if (row.work === "deploy") await settle(rig, name);
    // The others keep nothing in memory, so one round is enough to bring them level.
    if (!theirs || round < -1) continue;
    const taken = (await theirs[row.work]?.(other)) ?? NaN;
    if (round >= 0) into.theirs.push(taken);
    if (row.work === "deploy") await settle(rig, other);
  }
}

/** The least that any tool must run: one fetch, one checkout and one render. */
async function barePrograms({ programs }: Rig, app: AppRepository): Promise<() => Promise<unknown>> {
  const clone = `${app.path}-${randomUUID()}`;
  await outputOf("git", ["clone", "--quiet", "--no-local", app.path, clone]);
  await app.push("preview");
  const render = app.layout === "chart" ? [programs.helm, "template"] : [programs.kustomize, "build"];
  const script = 'git fetch -q --no-auto-maintenance origin main && git checkout -q FETCH_HEAD && exec "$@" deploy';
  return () => outputOf("sh", ["-c", script, "sh", ...render], { cwd: clone });
}

/** A webhook's time ends when the cluster has answered the first write to one of the environment's objects. */
function untilFirstWrite(trace: Trace, run: Run, namespace: string): Run {
  const write = during(trace, run).requests.find(
    ({ method, path }) => method !== "GET" && path.includes(`/namespaces/${namespace}/`) && !path.includes("dryRun"),
  );
  if (!write) throw new Error("The webhook led to no write.");
  return { ...run, end: write.end };
}

async function figuresOf(rig: Rig, measured: Measured, trace: Trace, showsTrace: boolean): Promise<Figure[]> {
  const { row, distance, name, theirs } = measured;
  const runs = measured.ours.map((run) => (row.beside ? run : untilFirstWrite(trace, run, name)));
  const time = median(runs.map(({ start, end }) => end - start));
  const typical = runs.find(({ start, end }) => end - start === time);
  if (!typical) return [];
  const title = `${row.title}, ${distance === "near" ? "near" : `${ROUND_TRIP_MS} ms away`}`;
  if (showsTrace) console.log(`\n${title}\n${timeline(trace, typical)}`);
  const count = (of: (part: Trace) => number): number => median(runs.map((run) => of(during(trace, run))));
  const counts = `${count((part) => part.requests.length)} requests in ${count(roundsOf)} rounds, ${count((part) => part.programs.length)} programs`;
  if (!row.beside)
    return [
      [title, ms(time), ms(WEBHOOK_GOAL_MS), time < WEBHOOK_GOAL_MS],
      ["", counts],
    ];
  const [ratio, goal] = [median(theirs) / time, row.beside[distance]];
  const floor = await floorOf(rig, trace, typical, name, () => barePrograms(rig, measured.app));
  return [
    [
      title,
      `${ms(time)}; ${row.beside.command} ${ms(median(theirs))}: ${ratio.toFixed(1)}×`,
      `${goal}×`,
      ratio >= goal,
    ],
    ["", `${counts}; ${floor}`, ms(median(theirs) / goal)],
  ];
}

/** Through a server, from Git, with a new commit in each round. `wanted` names some of `gitRows`. */
export async function benchFromGit(
  near: Rig,
  objects: KubeObject[],
  rounds: number,
  wanted: string[],
  showsTrace: boolean,
): Promise<void> {
  const [run, secret] = [randomBytes(3).toString("hex"), randomUUID()];
  const apps = new Map<string, AppRepository>();
  const projects: Record<string, object> = {};
  for (const project of new Set(rows.map((row) => row.project))) {
    const app = new AppRepository(
      join(near.folder, "git", project),
      project === "webhook" ? "chart" : project,
      objects,
    );
    const forge = project === "webhook" ? { type: "gitea", webhookSecretEnv: "BENCH_SECRET", poll: "1d" } : undefined;
    projects[project] = { source: { git: await initRepository(app.path) }, manifests: "deploy", forge };
    await app.push("deploy");
    apps.set(project, app);
  }
  const [config, traceFile] = [join(near.folder, "from-git.yaml"), join(near.folder, "trace.json")];
  await writeFile(config, JSON.stringify({ projects }));
  const route = await startDistantRoute(near);
  const rigs = { near, away: { ...near, kubeconfig: route.kubeconfig } };
  const done: [Measured, Trace][] = [];
  const launched = new Set<string>();
  try {
    for (const distance of ["near", "away"] as const) {
      const all = rows.flatMap((row): Measured[] => {
        const app = wanted.includes(`${row.name}-${distance}`) && apps.get(row.project);
        return app ? [{ row, distance, app, name: `${row.project}-${run}`, ours: [], theirs: [] }] : [];
      });
      if (all.length === 0) continue;
      const server = await startServer(config, {
        KUBECONFIG: rigs[distance].kubeconfig,
        OFFSHOOT_NAMESPACE: `bench-git-${run}`,
        XDG_CACHE_HOME: join(near.folder, "git-cache"),
        BENCH_SECRET: secret,
        BENCH_TRACE: traceFile,
      });
      try {
        for (const measured of all) {
          console.error(`${measured.row.title}, ${distance}`);
          await measure(rigs[distance], server, secret, measured, rounds, launched);
        }
      } finally {
        await server.stop();
      }
      const trace: Trace = JSON.parse(await readFile(traceFile, "utf8"));
      for (const measured of all) done.push([measured, trace]);
    }
    // Last, since a replay leaves an environment's record as it once was.
    const figures: Figure[] = [];
    for (const [measured, trace] of done.sort(([a], [b]) => rows.indexOf(a.row) - rows.indexOf(b.row)))
      figures.push(...(await figuresOf(rigs[measured.distance], measured, trace, showsTrace)));
    printTable(`${objects.length} objects, from Git`, figures);
  } finally {
    route.stop();
  }
}
