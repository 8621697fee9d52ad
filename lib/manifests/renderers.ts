import { basename, join } from "node:path";
import { textAt } from "@/lib/kube/path";
import { problem, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import type { Base } from "@/lib/manifests/kustomize/stage";
import { packChart } from "./helm/pack";
import { kustomizationNames } from "./kustomize/build";
import { renderKustomization } from "./kustomize/render";
import type { RenderTimeout } from "./workspace";

export interface RenderRestrictions extends RenderTimeout {
  /** What a Kustomization's remote references may be fetched from. */
  addresses?: readonly string[];
}

const CHART = "Chart.yaml";

/** The file among these that makes their folder a Kustomization or a chart. Plain manifests have none. */
export function markerAmong(names: readonly string[]): string | undefined {
  return [...kustomizationNames, CHART].find((name) => names.includes(name));
}

/** Turns such a folder into files that can be read or uploaded. It reads no file outside `top`. Throws `Unrenderable`. */
export async function renderFolder(folder: Base, marker: string, allowed: RenderRestrictions): Promise<ManifestFile[]> {
  if (marker === CHART) return [await packChart(folder, folder.top)];
  return renderKustomization(folder, join(folder.shown, marker), allowed.addresses ?? [], allowed);
}

/** A renderer's own file that came without its folder: uploaded or piped. */
export function unrenderedInput(file: string, value: unknown): Problem | undefined {
  const typed = textAt(value, ["kind"]) !== undefined;
  const isKustomization = typed
    ? textAt(value, ["apiVersion"])?.startsWith("kustomize.config.k8s.io/")
    : kustomizationNames.includes(basename(file));
  if (!isKustomization && (typed || basename(file) !== CHART)) return undefined;
  return problem({
    code: "needs-rendering",
    message: `This is ${isKustomization ? "a Kustomization" : "a Helm chart's Chart.yaml"}, which cannot be rendered without its folder.`,
    fix: `Name the folder${isKustomization ? " that has it as kustomization.yaml" : ""}: \`offshoot deploy NAME -f FOLDER\`.`,
    file,
  });
}
