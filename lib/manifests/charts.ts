import type { Cluster } from "@/lib/kube/cluster";
import { problem, type Findings } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { Unrenderable } from "./boundary";
import { renderChart, type ChartSettings } from "./helm/render";
import type { Variables } from "./variables";

const unusedValues = problem({
  code: "unused-values",
  message: "Helm values are given, but there is no chart among the manifests.",
  fix: "Name the folder that holds Chart.yaml. For other manifests, give variables with --set.",
});

/** Puts each packed chart's output in its place. `again` holds the charts' second renders. */
export async function renderCharts(
  cluster: Cluster,
  given: readonly ManifestFile[],
  variables: Variables,
  settings: ChartSettings,
): Promise<Findings & { files: ManifestFile[]; again: ManifestFile[] }> {
  const result: Awaited<ReturnType<typeof renderCharts>> = { files: [], again: [], warnings: [], blockers: [] };
  if (settings.values && !given.some(({ chart }) => chart)) result.warnings.push(unusedValues);
  for (const file of given) {
    try {
      const rendered = file.chart
        ? await renderChart(cluster, file, variables, settings)
        : { files: [file], again: [], warnings: [] };
      for (const each of rendered.files) result.files.push(each);
      result.again = result.again.concat(rendered.again);
      result.warnings.push(...rendered.warnings);
    } catch (error) {
      if (!(error instanceof Unrenderable)) throw error;
      result.blockers.push(error.problem, ...error.others);
    }
  }
  return result;
}
