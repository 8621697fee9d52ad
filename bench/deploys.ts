import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { KubeObject } from "@/lib/kube/object";
import { median, ms, printTable, type Figure } from "./figures";
import { floorOf, type Run } from "./floor";
import { multiply, withChange } from "./manifests";
import { settle, type Rig } from "./rig";
import { openTools, type ToolName, type Tools } from "./tools";
import { during, epochNow, roundsOf, timeline, type Trace } from "./trace";

type Work = "first" | "deploy" | "preview";
type Floors = Partial<Record<Work, string>>;

interface Measured {
  /** In milliseconds. */
  median(work: Work, tool: ToolName): number;
  /** The server's runs, and the namespace that they were in. */
  runs: Record<Work, Run[]>;
  namespace: string;
}

const toolNames: ToolName[] = ["server", "kubectl", "helm", "cli"];
/** Not counted: they fill each tool's caches, as earlier work would have. */
const WARM_UP_ROUNDS = 2;

async function measure(rig: Rig, { tools, write }: Tools, given: KubeObject[], rounds: number): Promise<Measured> {
  const times = new Map<string, number[]>();
  const note = (work: Work, tool: ToolName, time: number): void =>
    void times.set(`${work} ${tool}`, [...(times.get(`${work} ${tool}`) ?? []), time]);
  const runs: Measured["runs"] = { first: [], deploy: [], preview: [] };
  const run = randomBytes(3).toString("hex");
  const namespaceOf = (tool: ToolName, launch: number = 0): string => `${tool}-${run}-${launch}`;
  function noteChange(work: Work, tool: ToolName, round: number, start: number, time: number): void {
    note(work, tool, time);
    if (tool === "server") runs[work].push({ start, end: start + time + 1, change: `${work} ${round}` });
  }

  console.error(`${given.length} objects: first deploys`);
  await write(given);
  for (let launch = 0; launch <= Math.ceil(rounds / 3); launch++) {
    for (const name of launch === 0 ? toolNames : (["server", "kubectl"] as const)) {
      const time = await tools[name].deploy(namespaceOf(name, launch));
      if (launch > 0) note("first", name, time);
      await settle(rig, namespaceOf(name, launch));
    }
  }

  let objects = given;
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    console.error(`${given.length} objects: change ${round + 1} of ${WARM_UP_ROUNDS + rounds}`);
    await write((objects = withChange(objects, round, `deploy ${round}`)));
    for (const name of toolNames) {
      const start = epochNow();
      const time = await tools[name].deploy(namespaceOf(name), 1);
      if (round >= WARM_UP_ROUNDS) noteChange("deploy", name, round, start, time);
      await settle(rig, namespaceOf(name));
    }
  }

  // Apart from the deploys, so that no deploy profits from a preview of the same change.
  console.error(`${given.length} objects: previews`);
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    await write(withChange(objects, round, `preview ${round}`));
    for (const name of toolNames) {
      const start = epochNow();
      const time = await tools[name].preview?.(namespaceOf(name));
      if (time !== undefined && round >= WARM_UP_ROUNDS) noteChange("preview", name, round, start, time);
    }
  }
  return { median: (work, tool) => median(times.get(`${work} ${tool}`) ?? []), runs, namespace: namespaceOf("server") };
}

const comparisons: [title: string, work: Work, ours: ToolName, theirs: ToolName, command: string, goal: number][] = [
  ["Preview of one change, through the server", "preview", "server", "kubectl", "kubectl diff", 10],
  ["Deploy of one change, through the server", "deploy", "server", "kubectl", "kubectl apply", 6],
  ["Deploy of one change, through the server", "deploy", "server", "helm", "helm upgrade", 12],
  ["First deploy, through the server", "first", "server", "kubectl", "kubectl apply", 1],
  ["Deploy of one change, command line", "deploy", "cli", "helm", "helm upgrade", 1],
];

/** What the server's median preview and deploy asked of the cluster, and their floors. */
async function floorsOf(rig: Rig, { runs, namespace }: Measured, trace: Trace, showsTrace: boolean): Promise<Floors> {
  const floors: Floors = {};
  for (const work of ["preview", "deploy"] as const) {
    const typical = runs[work].toSorted((a, b) => a.end - a.start - (b.end - b.start))[
      Math.floor(runs[work].length / 2)
    ];
    if (!typical) continue;
    if (showsTrace) console.log(`\nFolder ${work}\n${timeline(trace, typical)}`);
    const part = during(trace, typical);
    const floor = await floorOf(rig, trace, typical, namespace);
    floors[work] = `${part.requests.length} requests in ${roundsOf(part)} rounds; ${floor}`;
  }
  return floors;
}

function compare({ median: medians }: Measured, floors: Floors = {}): Figure[] {
  return comparisons.flatMap(([title, work, ours, theirs, command, goal]): Figure[] => {
    const ratio = medians(work, theirs) / medians(work, ours);
    const measured = `${ms(medians(work, ours))}; ${command} ${ms(medians(work, theirs))}: ${ratio.toFixed(1)}×`;
    const figure: Figure = [title, measured, `${goal}×`, ratio >= goal];
    const floor = ours === "server" && floors[work];
    return floor ? [figure, ["", floor, ms(medians(work, theirs) / goal)]] : [figure];
  });
}

/** Offshoot, kubectl and Helm in turn, on these objects and then on `times` as many. */
export async function benchDeploys(
  rig: Rig,
  objects: KubeObject[],
  rounds: number,
  times: number,
  showsTrace: boolean,
): Promise<void> {
  const traceFile = join(rig.folder, "folder-trace.json");
  const tools = await openTools(rig, traceFile);
  let small: Measured, large: Measured | undefined;
  try {
    small = await measure(rig, tools, objects, rounds);
    if (times > 1) large = await measure(rig, tools, multiply(objects, times), Math.ceil(rounds / 3));
  } finally {
    await tools.stop();
  }
  const trace: Trace = JSON.parse(await readFile(traceFile, "utf8"));
  printTable(`${objects.length} objects`, compare(small, await floorsOf(rig, small, trace, showsTrace)));
  if (!large) return;
  printTable(`${objects.length * times} objects`, compare(large));
  const growth = comparisons
    .filter(([, , ours, theirs]) => ours === "cli" || theirs === "kubectl")
    .map(([title, work, ours]): Figure => {
      const factor = large.median(work, ours) / small.median(work, ours);
      return [title, `${factor.toFixed(1)}× the time`, `${(times * 12) / 10}×`, factor <= (times * 12) / 10];
    });
  printTable(`${times} times the objects`, growth);
}
