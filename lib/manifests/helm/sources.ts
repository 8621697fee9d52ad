import { join } from "node:path";
import { Unrenderable } from "@/lib/manifests/boundary";
import { decodeText } from "@/lib/manifests/encoding";
import type { ManifestFile, PackedKustomization } from "@/lib/model/request";
import type { ChartSettings } from "./load";
import { readValuesFile } from "./values";

export interface ValuesSource {
  /** A file's path, or else a flag or a key of offshoot.yaml. */
  path: string;
  text: string;
  isFile: boolean;
}

const defaults = /^(charts\/[^/]+\/)*values\.yaml$/;

async function filesOf({ path: shown, chart = {} }: ManifestFile, settings: ChartSettings): Promise<ValuesSource[]> {
  const { project, root } = settings;
  const yaml = Object.entries(chart).filter(([path]) => !/(^|\/)(templates|crds)\//.test(path));
  const files = new Map(yaml.map(([path, content]) => [path, Buffer.from(content, "base64")]));
  const found = [...files]
    .filter(([path]) => defaults.test(path))
    .map(([path, content]) => ({ path: join(shown, path), text: decodeText(content) }));
  for (const name of project?.valuesFiles ?? []) {
    try {
      found.push(await readValuesFile(name, { shown, files }, { ...project, root }));
    } catch (error) {
      // Rendering the chart reports it.
      if (!(error instanceof Unrenderable)) throw error;
    }
  }
  return found.map((file) => ({ ...file, isFile: true }));
}

/** What a Kustomization with charts refers to, and those charts' defaults. */
function packedFiles({ files, names }: PackedKustomization): ValuesSource[] {
  return Object.entries(files)
    .filter(([path]) => Object.hasOwn(names, path) || path.endsWith("/values.yaml"))
    .map(([path, content]) => ({
      path: names[path] ?? path,
      text: Buffer.from(content, "base64").toString(),
      isFile: true,
    }));
}

/** Every text that the charts among these files take values from, with its variables still to be filled in. */
export async function valuesSourcesOf(
  files: readonly ManifestFile[],
  settings: ChartSettings,
): Promise<ValuesSource[]> {
  const charts = files.filter(({ chart }) => chart);
  const inKustomizations = files.flatMap(({ kustomization }) => (kustomization ? packedFiles(kustomization) : []));
  if (charts.length === 0) return inKustomizations;
  const { project, values } = settings;
  return [
    ...inKustomizations,
    ...(await Promise.all(charts.map((chart) => filesOf(chart, settings)))).flat(),
    ...(values?.files ?? []).map((file) => ({ ...file, isFile: true })),
    { path: "the project's helm.values", text: JSON.stringify(project?.values ?? {}), isFile: false },
    { path: "--set-value", text: values?.set?.join("\n") ?? "", isFile: false },
    { path: "--set-string", text: values?.setString?.join("\n") ?? "", isFile: false },
  ];
}
