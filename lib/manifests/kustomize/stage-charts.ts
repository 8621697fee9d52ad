import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { JsonMap } from "@/lib/kube/object";
import { resolveReference, Unrenderable } from "@/lib/manifests/boundary";
import { packChart } from "@/lib/manifests/helm/pack";
import type { ManifestFile } from "@/lib/model/request";
import { decodeText } from "@/lib/manifests/encoding";
import { folded, refusals } from "./references";
import { type ChartItem, type StagingArea, unguessableName } from "./stage";
import { type ChartEntry, entryOf } from "./chart-entries";

function append(kustomization: JsonMap, list: string, item: unknown): void {
  const key = Object.keys(kustomization).find((known) => folded(known) === folded(list)) ?? list;
  kustomization[key] = [...[kustomization[key] ?? []].flat(), item];
}

function folderOf({ chart: { name, version, repo }, home }: ChartItem): string {
  return version && repo ? join(home, `${name}-${version}`, name) : join(home, name);
}

/** The chart's files if it is in the repository, and else where to fetch it. */
async function sourceOf(stage: StagingArea, item: ChartItem): Promise<ChartEntry["source"]> {
  const { name, version, repo } = item.chart;
  const { base, file, line = 1 } = item.site;
  const shown = join(base.shown, folderOf(item));
  const real = await resolveReference(base.top, base.real, folderOf(item), file, line);
  if (!real || !(await stat(real)).isDirectory()) {
    if (!repo) throw new Unrenderable(refusals.noChart(shown), file, line);
    stage.countRemote(item.site);
    return { name, version: version ?? "", repository: repo, file, line };
  }
  const packed = await packChart({ real, shown }, base.top);
  const text = JSON.stringify(packed.chart);
  stage.budget.spend(text.length, file);
  stage.hash.update(text);
  return packed;
}

/** Puts the item back with local paths, for later. Gives the chart's folder, and its files if it is there. */
export async function deferChart(stage: StagingArea, item: ChartItem): Promise<[string, Record<string, string>]> {
  const { kustomization, chart, home, site } = item;
  const source = await sourceOf(stage, item);
  const additionalValuesFiles: string[] = [];
  for (const path of chart.additionalValuesFiles ?? []) additionalValuesFiles.push(await stage.file(path, site));
  const valuesFile = chart.valuesFile && (await stage.file(chart.valuesFile, site));
  kustomization.helmGlobals = { chartHome: home };
  append(kustomization, "helmCharts", { ...chart, valuesFile, additionalValuesFiles });
  return [resolve(site.base.real, folderOf(item)), ("path" in source && source.chart) || {}];
}

/** Adds the chart's output to its Kustomization's resources. */
export async function inflateChart(
  stage: StagingArea,
  item: ChartItem,
  render: (entry: ChartEntry) => Promise<ManifestFile[]>,
): Promise<void> {
  const { kustomization, chart, site } = item;
  const entry = await entryOf(chart, await sourceOf(stage, item), site.file, async (path) => ({
    path: join(site.base.shown, path),
    text: decodeText(await stage.read(path, site)),
  }));
  for (const { path, text } of await render(entry))
    append(kustomization, "resources", await stage.put(site.base, unguessableName(), text, path));
}
