import type { HelmSource } from "@/lib/manifests/helm/render";
import { problem, type Findings, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { Unrenderable } from "./boundary";
import { textsOf } from "./helm/chart";
import { loadChart, type ChartSettings } from "./helm/load";
import { inputsOf, renderChart, type HelmRun } from "./helm/render";
import { loadKustomization } from "./kustomize/charts";
import type { Variables } from "./variables";

const unusedValues = problem({
  code: "unused-values",
  message: "Helm values are given, but there is no chart among the manifests.",
  fix: "Name the folder that holds Chart.yaml. For other manifests, give variables with --set.",
});

async function sourceOf(
  file: ManifestFile,
  variables: Variables,
  settings: ChartSettings,
): Promise<HelmSource | ManifestFile> {
  if (file.kustomization) return loadKustomization(file.path, file.kustomization, variables, settings);
  if (!file.chart) return file;
  const loaded = await loadChart(file, variables, settings);
  return {
    inputs: inputsOf(loaded),
    texts: () => [...textsOf(loaded.chart), ...loaded.values, ...loaded.flags],
    render: (run) => renderChart(loaded, run, settings),
  };
}

async function each<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<[R[], Problem[]]> {
  const results: R[] = [];
  const blockers: Problem[] = [];
  for (const item of items) {
    try {
      results.push(await work(item));
    } catch (error) {
      if (!(error instanceof Unrenderable)) throw error;
      blockers.push(...error.problems);
    }
  }
  return [results, blockers];
}

export interface Charts extends Findings {
  sources: HelmSource[];
  /** The given files, with each chart's output in its place. */
  render(run: HelmRun): Promise<{ files: ManifestFile[]; blockers: Problem[] }>;
}

/** Fetches the dependencies of the packed charts among these files, and fills in their values. */
export async function loadCharts(
  given: readonly ManifestFile[],
  variables: Variables,
  settings: ChartSettings,
): Promise<Charts> {
  const [parts, blockers] = await each(given, (file) => sourceOf(file, variables, settings));
  return {
    warnings: settings.values && !given.some(({ chart }) => chart) ? [unusedValues] : [],
    blockers,
    sources: parts.filter((part) => "render" in part),
    async render(run) {
      const [files, failures] = await each(parts, async (part) => ("render" in part ? part.render(run) : [part]));
      return { files: files.flat(), blockers: failures };
    },
  };
}
