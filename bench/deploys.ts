import { randomBytes } from "node:crypto";
import type { KubeObject } from "@/lib/kube/object";
import { median, ms, printTable, type Figure } from "./figures";
import { multiply, withChange } from "./manifests";
import { settle, type Rig } from "./rig";
import { openTools, type ToolName, type Tools } from "./tools";

type Work = "first" | "deploy" | "preview";
/** The median, in milliseconds. */
type Medians = (work: Work, tool: ToolName) => number;

const toolNames: ToolName[] = ["server", "kubectl", "helm", "cli"];
/** Not counted: they fill each tool's caches, as earlier work would have. */
const WARM_UP_ROUNDS = 2;

async function measure(rig: Rig, { tools, write }: Tools, given: KubeObject[], rounds: number): Promise<Medians> {
  const times = new Map<string, number[]>();
  const note = (work: Work, tool: ToolName, time: number): void =>
    void times.set(`${work} ${tool}`, [...(times.get(`${work} ${tool}`) ?? []), time]);
  const run = randomBytes(3).toString("hex");
  const namespaceOf = (tool: ToolName, launch: number = 0): string => `${tool}-${run}-${launch}`;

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
      const time = await tools[name].deploy(namespaceOf(name), 1);
      if (round >= WARM_UP_ROUNDS) note("deploy", name, time);
      await settle(rig, namespaceOf(name));
    }
  }

  // Apart from the deploys, so that no deploy profits from a preview of the same change.
  console.error(`${given.length} objects: previews`);
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    await write(withChange(objects, round, `preview ${round}`));
    for (const name of toolNames) {
      const time = await tools[name].preview?.(namespaceOf(name));
      if (time !== undefined && round >= WARM_UP_ROUNDS) note("preview", name, time);
    }
  }
  return (work, tool) => median(times.get(`${work} ${tool}`) ?? []);
}

const comparisons: [title: string, work: Work, ours: ToolName, theirs: ToolName, command: string, goal: number][] = [
  ["Preview of one change, through the server", "preview", "server", "kubectl", "kubectl diff", 10],
  ["Deploy of one change, through the server", "deploy", "server", "kubectl", "kubectl apply", 6],
  ["Deploy of one change, through the server", "deploy", "server", "helm", "helm upgrade", 12],
  ["First deploy, through the server", "first", "server", "kubectl", "kubectl apply", 1],
  ["Deploy of one change, command line", "deploy", "cli", "helm", "helm upgrade", 1],
];

function compare(medians: Medians): Figure[] {
  return comparisons.map(([title, work, ours, theirs, command, goal]) => {
    const ratio = medians(work, theirs) / medians(work, ours);
    const measured = `${ms(medians(work, ours))}; ${command} ${ms(medians(work, theirs))}: ${ratio.toFixed(1)}×`;
    return [title, measured, `${goal}×`, ratio >= goal];
  });
}

/** Offshoot, kubectl and Helm in turn, on these objects and then on `times` as many. */
export async function benchDeploys(rig: Rig, objects: KubeObject[], rounds: number, times: number): Promise<void> {
  const tools = await openTools(rig);
  try {
    const small = await measure(rig, tools, objects, rounds);
    printTable(`${objects.length} objects`, compare(small));
    if (times === 1) return;
    const large = await measure(rig, tools, multiply(objects, times), Math.ceil(rounds / 3));
    printTable(`${objects.length * times} objects`, compare(large));
    const growth = comparisons
      .filter(([, , ours, theirs]) => ours === "cli" || theirs === "kubectl")
      .map(([title, work, ours]): Figure => {
        const factor = large(work, ours) / small(work, ours);
        return [title, `${factor.toFixed(1)}× the time`, `${(times * 12) / 10}×`, factor <= (times * 12) / 10];
      });
    printTable(`${times} times the objects`, growth);
  } finally {
    await tools.stop();
  }
}
