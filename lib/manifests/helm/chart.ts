import { join } from "node:path";
import { itemsAt, textAt } from "@/lib/kube/path";
import { readDescriptor } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import type { Expanded } from "@/lib/manifests/expand";

/** A chart's files by their path in it, with `/` between folders. */
export type ChartFiles = Map<string, Buffer>;

/** A chart in memory. Helm only ever sees a copy that is written from this. */
export interface Chart {
  shown: string;
  /** The chart's own files, without those of its subcharts. */
  files: ChartFiles;
  subcharts: Chart[];
  /** It came as an archive, so it is somebody else's and holds none of the project's variables. */
  packed: boolean;
}

export interface Dependency {
  name: string;
  alias?: string;
  /** A range. */
  version: string;
  repository: string;
  file: string;
  line: number;
}

type Readable = Pick<Chart, "shown" | "files">;

/** The files that say what a chart is, and what it depends on. */
export const descriptorNames = ["Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"];

const descriptors = new WeakMap<Buffer, Expanded | undefined>();

function documentOf({ shown, files }: Readable, name: string): Expanded | undefined {
  const content = files.get(name);
  if (!content) return undefined;
  if (!descriptors.has(content)) descriptors.set(content, readDescriptor(decodeText(content), join(shown, name)));
  return descriptors.get(content);
}

export function identityOf(chart: Readable): { name: string; version: string } {
  const value = documentOf(chart, "Chart.yaml")?.value;
  return { name: textAt(value, ["name"]) ?? "", version: textAt(value, ["version"]) ?? "" };
}

/** A chart with `apiVersion: v1` keeps them in requirements.yaml, and the lock files list them too. */
export function dependenciesOf(chart: Readable, names: string[] = ["Chart.yaml", "requirements.yaml"]): Dependency[] {
  return names.flatMap((name) => {
    const document = documentOf(chart, name);
    return itemsAt(document?.value, ["dependencies"]).map((item, index) => ({
      name: String(item.name ?? ""),
      alias: textAt(item, ["alias"]),
      version: String(item.version ?? ""),
      repository: String(item.repository ?? ""),
      file: join(chart.shown, name),
      line: document?.lineOf(["dependencies", index]) ?? 1,
    }));
  });
}

export function* withSubcharts(chart: Chart): Generator<Chart> {
  yield chart;
  for (const subchart of chart.subcharts) yield* withSubcharts(subchart);
}

/** The contents of all its files and its subcharts'. */
export function textsOf(chart: Chart): Buffer[] {
  return [...withSubcharts(chart)].flatMap(({ files }) => [...files.values()]);
}

/** Whether a path from an archive or a request stays inside the folder that it is written to. */
export function isPlainPath(path: string): boolean {
  return !/[\\\0]/.test(path) && path.split("/").every((segment) => !/^\.{0,2}$/.test(segment));
}
