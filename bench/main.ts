import { mkdtemp, rm } from "node:fs/promises";
import { availableParallelism, cpus, tmpdir, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { connect } from "@/lib/kube/cluster";
import { locate } from "@/lib/programs/locate";
import { outputOf } from "@/lib/programs/run";
import { startSandbox } from "@/lib/sandbox/sandbox";
import { startCopies } from "./copies";
import { benchDeploys } from "./deploys";
import { benchFromGit, gitRows } from "./from-git";
import { benchGate } from "./gate";
import { benchLargeInput } from "./large-input";
import { benchLaunches } from "./launches";
import { loadManifests } from "./manifests";
import { benchMonorepo } from "./monorepo";
import type { Rig } from "./rig";
import { benchScale } from "./scale";

interface Options extends Record<"rounds" | "times" | "environments" | "cycles", number> {
  manifests?: string;
  data?: string;
  row?: string[];
  trace?: true;
}

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

/** npm runs a script in the project's root, and says where it was called. */
function given(path: string): string {
  return resolve(process.env.INIT_CWD ?? ".", path);
}

async function describeMachine({ cluster, programs }: Rig): Promise<string> {
  const { gitVersion } = await cluster.request<{ gitVersion: string }>({ path: "/version" });
  const helm = (await outputOf(programs.helm, ["version", "--short"])).trim();
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${machine}; Node ${process.version}, Kubernetes ${gitVersion}, Helm ${helm}`;
}

async function bench(part: string, options: Options): Promise<void> {
  const objects = await loadManifests(options.manifests && given(options.manifests));
  const report = console.error;
  const programs = await locate(["kubectl", "helm", "kustomize"], { report });
  const folder = await mkdtemp(join(tmpdir(), "offshoot-bench-"));
  const directory = join(folder, "cluster");
  const { kubeconfig, stop } =
    part === "scale"
      ? await startCopies(options.data ? given(options.data) : directory, folder, options.environments)
      : await startSandbox({ directory, report, throwaway: part === "launches" });
  const rig = { cluster: connect({ kubeconfig }), kubeconfig, folder, programs };
  const end = (): Promise<void> => stop().then(() => rm(folder, { recursive: true, force: true }));
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void end().then(() => process.exit(130)));
  try {
    console.log(await describeMachine(rig));
    const wants = (name: string): boolean => part === name || part === "all";
    const rows = wants("deploys") ? (options.row ?? [...gitRows, "folder"]) : [];
    if (rows.some((row) => row !== "folder"))
      await benchFromGit(rig, objects, options.rounds, rows, options.trace ?? false);
    if (rows.includes("folder"))
      await benchDeploys(rig, objects, options.rounds, options.times, options.trace ?? false);
    if (wants("monorepo")) await benchMonorepo(rig, objects, options.rounds);
    if (wants("gate")) await benchGate(rig);
    if (wants("large-input")) await benchLargeInput(rig);
    if (wants("launches")) await benchLaunches(rig, options.environments, options.cycles);
    if (part === "scale") await benchScale(rig, options.environments);
  } finally {
    rig.cluster.transport.close();
    await end();
  }
  // It has a cluster of its own.
  if (part === "all") await bench("scale", options);
}

await new Command("npm run bench --")
  .description("Measures Offshoot on a sandbox cluster of its own. docs/performance.md explains each figure.")
  .addArgument(
    new Argument("[part]", "what to measure")
      .choices(["deploys", "monorepo", "gate", "large-input", "scale", "launches", "all"])
      .default("deploys"),
  )
  .option("--manifests <file>", "deploys, monorepo: a YAML file to use, in the place of 36 generated objects")
  .option("--rounds <n>", "deploys, monorepo: how many changes each median is taken over", positive, 7)
  .addOption(new Option("--row <names...>", "deploys: measure only these").choices([...gitRows, "folder"]))
  .option("--trace", "deploys: print the requests and programs of each median through the server")
  .option("--times <n>", "deploys: measure the folder again with this many times the objects", positive, 1)
  .option("--environments <n>", "scale, launches: how many environments there are", positive, 5000)
  .option("--cycles <n>", "launches: how many deploys and teardowns memory is watched over", positive, 1000)
  .option("--data <folder>", "scale: keep the cluster here, so that the next run finds its environments")
  .action(bench)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(error instanceof Error ? error.message : error);
    process.exit(1);
  });
