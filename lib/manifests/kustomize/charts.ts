import { basename, join } from "node:path";
import { Unrenderable } from "@/lib/manifests/boundary";
import type { Lookups } from "@/lib/manifests/helm/api-proxy";
import { isPlainPath } from "@/lib/manifests/helm/chart";
import { decodeFiles, openChart, type ChartSettings } from "@/lib/manifests/helm/load";
import { releaseNameFor, renderChart, type HelmSource, type LoadedChart } from "@/lib/manifests/helm/render";
import { fillDefaults, fillValues } from "@/lib/manifests/helm/values";
import { escapeVariables, fillText, type Variables } from "@/lib/manifests/variables";
import { inWorkspace } from "@/lib/manifests/workspace";
import type { PackedKustomization, ManifestFile } from "@/lib/model/request";
import type { ChartEntry } from "./chart-entries";
import { buildStaged } from "./render";
import { StagingArea } from "./stage";
import { inflateChart } from "./stage-charts";

async function load(entry: ChartEntry, variables: Variables, settings: ChartSettings): Promise<LoadedChart> {
  const chart = await openChart(entry.source, settings);
  const values = await fillValues(entry.values, chart, variables, settings);
  await fillDefaults(chart, variables, settings);
  return {
    chart,
    values,
    releaseName: releaseNameFor(fillText(entry.releaseName, variables)),
    namespace: fillText(entry.namespace ?? settings.release.namespace, variables),
    flags: entry.flags,
    capabilities: await settings.capabilities.forChart(chart, values, settings),
  };
}

/** The objects of a chart that names another namespace move into the environment's, so that is where it looks. */
function movedTo(home: string, { namespace: written }: LoadedChart, lookups: Lookups): Lookups {
  const moved = (namespace?: string): string | undefined => (namespace === written ? home : namespace);
  return {
    get: (ref) => lookups.get({ ...ref, namespace: moved(ref.namespace) }),
    list: (type, namespace) => lookups.list(type, moved(namespace)),
  };
}

/** A Kustomization with `helmCharts`. It may be an upload, so it is checked again, and its charts become resources. */
export function loadKustomization(
  marker: string,
  { folder, files: encoded, names, digest }: PackedKustomization,
  variables: Variables,
  settings: ChartSettings,
): HelmSource {
  const files = decodeFiles(encoded, marker);
  if (!isPlainPath(folder) || !files.has(`${folder}/${basename(marker)}`)) {
    const message = "The Kustomization is not among the files that came with it.";
    throw new Unrenderable({ code: "bad-kustomization", message, fix: "Upload it with the command line." }, marker);
  }
  const charts = new Map<string, Promise<LoadedChart>>();
  return {
    inputs: digest,
    texts: () => [...files.values()],
    render: (run) =>
      inWorkspace("kustomize", marker, settings, async (workspace) => {
        for (const [path, content] of files) await workspace.write(join("packed", path), content);
        const top = join(workspace.folder, "packed");
        // The charts' time counts towards this workspace's, and must not count twice.
        const within = { ...settings, spent: undefined, signal: workspace.signal };
        let count = 0;
        async function inflate(entry: ChartEntry): Promise<ManifestFile[]> {
          const key = String(count++);
          const loading = charts.get(key) ?? load(entry, variables, within);
          charts.set(key, loading);
          const loaded = await loading;
          const lookups = movedTo(settings.release.namespace, loaded, run.lookups);
          const output = await renderChart(loaded, { ...run, lookups }, within);
          return output.map((file) => ({ ...file, text: escapeVariables(file.text, variables) }));
        }
        const shownAs = (real: string): string | undefined => names[real.slice(top.length + 1)];
        const stage = new StagingArea(workspace, [], (area, item) => inflateChart(area, item, inflate), shownAs);
        const copy = await stage.add({ real: join(top, folder), shown: join(marker, ".."), top });
        return buildStaged(workspace, stage, copy, marker);
      }),
  };
}
