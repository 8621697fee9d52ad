import { join } from "node:path";
import type { JsonMap } from "@/lib/kube/object";
import { Unrenderable, Budget } from "@/lib/manifests/boundary";
import type { Variables } from "@/lib/manifests/variables";
import { inWorkspace, type RenderTimeout } from "@/lib/manifests/workspace";
import type { HelmValues, ManifestFile } from "@/lib/model/request";
import { unpackChart } from "./pack";
import { assemble } from "./assemble";
import type { CapabilityReader } from "./capabilities";
import { isPlainPath, type Chart, type ChartFiles, type Dependency } from "./chart";
import { releaseNameFor, type LoadedChart } from "./render";
import { fetchDependency, type ChartRepository } from "./repositories";
import { fillAssignment, fillDefaults, fillValues, readValuesFile, type Places } from "./values";

export interface ProjectHelm extends Pick<Places, "configFolder"> {
  valuesFiles: string[];
  values: JsonMap;
  repositories: ChartRepository[];
}

export interface ChartSettings extends RenderTimeout, Pick<Places, "root"> {
  release: { name: string; namespace: string };
  capabilities: CapabilityReader;
  project?: ProjectHelm;
  /** Values given for this deploy. They override the project's. */
  values?: HelmValues;
  /** Repositories that need no credentials. */
  addresses?: readonly string[];
}

/** Files as a request carries them: in base64, by their path. */
export function decodeFiles(encoded: Record<string, string>, shown: string): ChartFiles {
  const folders = new Set(
    Object.keys(encoded).flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))),
  );
  const stray = Object.keys(encoded).find((path) => !isPlainPath(path) || folders.has(path));
  if (stray === undefined)
    return new Map(Object.entries(encoded).map(([path, content]) => [path, Buffer.from(content, "base64")]));
  const message = `${JSON.stringify(stray)} cannot be the path of a file in the chart.`;
  throw new Unrenderable({ code: "outside-source", message, fix: "Rename it." }, shown);
}

/** A packed chart, or one in a repository, with its dependencies. */
export function openChart(from: ManifestFile | Dependency, settings: ChartSettings): Promise<Chart> {
  const { project, addresses = [] } = settings;
  const repositories = [...(project?.repositories ?? []), ...addresses.map((url) => ({ url }))];
  const shown = "path" in from ? from.path : from.name;
  return inWorkspace("helm", join(shown, "Chart.yaml"), settings, async (workspace) => {
    const budget = new Budget();
    const fetch = (dependency: Dependency): Promise<Buffer> => fetchDependency(workspace, dependency, repositories);
    const files =
      "path" in from ? decodeFiles(from.chart ?? {}, shown) : await unpackChart(await fetch(from), shown, budget);
    return assemble({ shown, files, packed: !("path" in from) }, { budget, fetch, reading: workspace });
  });
}

/** Throws `Unrenderable`. */
export async function loadChart(
  packed: ManifestFile,
  variables: Variables,
  settings: ChartSettings,
): Promise<LoadedChart> {
  const { release, project, values = {}, root } = settings;
  const chart = await openChart(packed, settings);
  const sources = [
    ...(await Promise.all(
      (project?.valuesFiles ?? []).map((name) => readValuesFile(name, chart, { ...project, root })),
    )),
    ...(project ? [{ path: "offshoot.yaml", text: JSON.stringify(project.values) }] : []),
    ...(values.files ?? []),
  ];
  const documents = await fillValues(sources, chart, variables, settings);
  await fillDefaults(chart, variables, settings);
  const flags = [
    "--include-crds",
    ...(values.set ?? []).map((assignment) => `--set=${fillAssignment(assignment, variables)}`),
    ...(values.setString ?? []).map((assignment) => `--set-string=${fillAssignment(assignment, variables)}`),
  ];
  return {
    chart,
    releaseName: releaseNameFor(release.name),
    namespace: release.namespace,
    values: documents,
    flags,
    capabilities: await settings.capabilities.forChart(chart, [...documents, ...flags], settings),
  };
}
