import { z } from "zod";
import { stringifyExact } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/object";
import { formatPath } from "@/lib/kube/path";
import { Unrenderable } from "@/lib/manifests/boundary";
import type { Dependency } from "@/lib/manifests/helm/chart";
import type { ManifestFile } from "@/lib/model/request";
import { folded } from "./references";

const Text = z.union([z.string(), z.number()]).transform(String).nullish();
const Flag = z.boolean().nullish();

/** One item of `helmCharts`. The cluster's own `kubeVersion` and `apiVersions` take the place of the item's. */
const HelmChart = z.strictObject({
  name: z.string().min(1),
  version: Text,
  repo: Text,
  releaseName: Text,
  nameTemplate: Text,
  namespace: Text,
  valuesFile: Text,
  valuesInline: z.record(z.string(), z.unknown()).nullish(),
  valuesMerge: z.enum(["override", "merge", "replace"]).nullish(),
  additionalValuesFiles: z.array(z.string()).nullish(),
  includeCRDs: Flag,
  skipHooks: Flag,
  skipTests: Flag,
  debug: Flag,
  devel: Flag,
  kubeVersion: Text,
  apiVersions: z.array(z.string()).nullish(),
});
export type HelmChart = z.infer<typeof HelmChart>;

const ChartSection = z.object({
  helmCharts: z.array(HelmChart).nullish(),
  helmGlobals: z.object({ chartHome: Text }).nullish(),
  namespace: Text,
});

/** A chart of a Kustomization, with its files read. */
export interface ChartEntry {
  source: ManifestFile | Dependency;
  releaseName: string;
  namespace?: string;
  /** Later ones win. */
  values: { path: string; text: string }[];
  flags: string[];
}

/** Takes the charts out of a Kustomization, in any spelling of their keys, so that Kustomize never sees them. */
export function takeCharts(
  kustomization: JsonMap,
  file: string,
  lineOf: (path: (string | number)[]) => number | undefined,
): { charts: HelmChart[]; home: string } {
  const section: JsonMap = {};
  for (const [key, value] of Object.entries(kustomization)) {
    const known = Object.keys(ChartSection.shape).find((name) => folded(name) === folded(key));
    if (known) section[known] = value;
    if (known?.startsWith("helm")) delete kustomization[key];
  }
  if (!section.helmCharts) return { charts: [], home: "" };
  const { data, error } = ChartSection.safeParse(section);
  if (data) {
    const charts = (data.helmCharts ?? []).map((chart) => ({ ...chart, namespace: chart.namespace || data.namespace }));
    return { charts, home: data.helmGlobals?.chartHome || "charts" };
  }
  const path = (error.issues[0]?.path ?? []).filter((segment) => typeof segment !== "symbol");
  const message = `${formatPath(path)} cannot be read: ${error.issues[0]?.message}.`;
  throw new Unrenderable({ code: "bad-kustomization", message, fix: "Correct it." }, file, lineOf(path));
}

/** `readValues` reads a values file that the chart names. */
export async function entryOf(
  chart: HelmChart,
  source: ChartEntry["source"],
  file: string,
  readValues: (reference: string) => Promise<{ path: string; text: string }>,
): Promise<ChartEntry> {
  const { valuesFile, valuesInline, valuesMerge, additionalValuesFiles, nameTemplate, releaseName } = chart;
  const inline = valuesInline ? [{ path: file, text: stringifyExact(valuesInline) }] : [];
  const defaults = "path" in source && source.chart?.["values.yaml"];
  const own = defaults ? [{ path: file, text: Buffer.from(defaults, "base64").toString() }] : [];
  const base = valuesFile ? [await readValues(valuesFile)] : [];
  const merged = {
    override: [...base, ...inline],
    merge: [...inline, ...(valuesFile ? base : own)],
    replace: inline.length > 0 ? inline : base,
  }[valuesMerge ?? "override"];
  return {
    source,
    releaseName: releaseName || nameTemplate || "release-name",
    namespace: chart.namespace || undefined,
    values: [...merged, ...(await Promise.all((additionalValuesFiles ?? []).map(readValues)))],
    flags: [
      ...(chart.includeCRDs ? ["--include-crds"] : []),
      ...(chart.skipHooks ? ["--no-hooks"] : []),
      ...(chart.skipTests ? ["--skip-tests"] : []),
    ],
  };
}
