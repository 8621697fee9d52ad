import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/kube/cluster";
import type { JsonMap } from "@/lib/kube/object";
import { Unrenderable } from "@/lib/manifests/boundary";
import { Budget } from "@/lib/manifests/budget";
import type { Variables } from "@/lib/manifests/variables";
import { inWorkshop, type Patience, type Workshop } from "@/lib/manifests/workshop";
import type { Problem } from "@/lib/model/problem";
import type { HelmValues, ManifestFile } from "@/lib/model/request";
import { assemble } from "./assemble";
import { capabilityFlags } from "./capabilities";
import { isPlainPath, type Chart, type ChartFiles } from "./chart";
import { callsOf, failure, filesOf, lookupWarnings } from "./output";
import { fetchDependency, type ChartRepository } from "./repositories";
import { fillAssignment, fillDefaults, fillValues } from "./values";
import { readValuesFile, type Places } from "./values-files";

export interface ProjectHelm extends Pick<Places, "configFolder"> {
  valuesFiles: string[];
  values: JsonMap;
  repositories: ChartRepository[];
}

export interface ChartSettings extends Patience, Pick<Places, "root"> {
  release: { name: string; namespace: string };
  project?: ProjectHelm;
  /** One deploy's own, which win over the project's. */
  values?: HelmValues;
  /** Repositories that need no credentials. */
  addresses?: readonly string[];
}

export interface RenderedChart {
  files: ManifestFile[];
  /** A second render. What differs in it is generated. */
  again: ManifestFile[];
  warnings: Problem[];
}

function decode({ path: shown, chart = {} }: ManifestFile): ChartFiles {
  const folders = new Set(
    Object.keys(chart).flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))),
  );
  const stray = Object.keys(chart).find((path) => !isPlainPath(path) || folders.has(path));
  if (stray === undefined)
    return new Map(Object.entries(chart).map(([path, content]) => [path, Buffer.from(content, "base64")]));
  const message = `${JSON.stringify(stray)} cannot be the path of a file in the chart.`;
  throw new Unrenderable({ code: "outside-source", message, fix: "Rename it." }, shown);
}

async function write(workshop: Workshop, chart: Chart, folder: string): Promise<void> {
  await Promise.all([...chart.files].map(([path, content]) => workshop.write(join(folder, path), content)));
  for (const [index, subchart] of chart.subcharts.entries())
    await write(workshop, subchart, join(folder, "charts", String(index)));
}

async function valueFlags(
  workshop: Workshop,
  chart: Chart,
  variables: Variables,
  settings: ChartSettings,
): Promise<string[]> {
  const { project, values = {}, root } = settings;
  const sources = [
    ...(await Promise.all(
      (project?.valuesFiles ?? []).map((name) => readValuesFile(name, chart, { ...project, root })),
    )),
    ...(project ? [{ path: "offshoot.yaml", text: JSON.stringify(project.values) }] : []),
    ...(values.files ?? []),
  ];
  const documents = sources.flatMap(({ path, text }) => fillValues(text, path, chart, variables));
  await Promise.all(documents.map((text, index) => workshop.write(`values/${index}.json`, text)));
  return [
    ...documents.map((_, index) => `--values=values/${index}.json`),
    ...(values.set ?? []).map((assignment) => `--set=${fillAssignment(assignment, variables)}`),
    ...(values.setString ?? []).map((assignment) => `--set-string=${fillAssignment(assignment, variables)}`),
  ];
}

/** Renders a packed chart twice, as a first install. Throws `Unrenderable`. */
export function renderChart(
  cluster: Cluster,
  packed: ManifestFile,
  variables: Variables,
  settings: ChartSettings,
): Promise<RenderedChart> {
  const { release, project, addresses = [] } = settings;
  const repositories = [...(project?.repositories ?? []), ...addresses.map((url) => ({ url }))];
  return inWorkshop("helm", join(packed.path, "Chart.yaml"), settings, async (workshop) => {
    const chart = await assemble(
      { shown: packed.path, files: decode(packed), packed: false },
      { budget: new Budget(), fetch: (dependency) => fetchDependency(workshop, dependency, repositories) },
    );
    const flags = [
      ...(await valueFlags(workshop, chart, variables, settings)),
      ...(await capabilityFlags(cluster, chart)),
    ];
    fillDefaults(chart, variables);
    await write(workshop, chart, "chart");

    const template = async (): Promise<ManifestFile[]> => {
      const args = [
        "template",
        release.name,
        "./chart",
        `--namespace=${release.namespace}`,
        "--include-crds",
        "--skip-tests",
      ];
      const { code, stdout, stderr } = await workshop.run([...args, ...flags]);
      if (code !== 0) throw failure(stderr, chart);
      return filesOf(stdout, chart);
    };
    const first = template();
    // A time of day shows as generated only if the clock has moved on between the two.
    const turn =
      callsOf(chart, "now").length > 0 ? first.then(() => sleep(1001 - (Date.now() % 1000))) : Promise.resolve();
    const second = turn.then(template);
    await Promise.allSettled([first, second]);
    return { files: await first, again: await second, warnings: lookupWarnings(chart) };
  });
}
