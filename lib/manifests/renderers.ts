import { basename, join } from "node:path";
import { textAt } from "@/lib/kube/path";
import { problem, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import type { Folder } from "./boundary";
import { packChart } from "./helm/pack";
import { kustomizationNames } from "./kustomize/build";
import { renderKustomization } from "./kustomize/render";
import type { RenderTimeout } from "./workspace";

export interface RenderRestrictions extends RenderTimeout {
  /** What a Kustomization's remote references may be fetched from. */
  addresses?: readonly string[];
}

/** Turns a folder whose files are not the manifests themselves into files that can be read or uploaded. */
interface Renderer {
  /** A folder is this renderer's if it holds a file with one of these names. */
  markers: string[];
  /** Reads no file outside `top`. Throws `Unrenderable`. */
  render(
    folder: Folder & { top: string | undefined },
    marker: string,
    confinement: RenderRestrictions,
  ): Promise<ManifestFile[]>;
}

const kustomize: Renderer = {
  markers: kustomizationNames,
  render: (base, marker, confinement) =>
    renderKustomization(base, join(base.shown, marker), confinement.addresses ?? [], confinement),
};

const helm: Renderer = { markers: ["Chart.yaml"], render: async (folder) => [await packChart(folder, folder.top)] };

/** The renderer for a folder with these files, and the file that says so. Plain manifests need none. */
export function rendererFor(names: readonly string[]): { renderer: Renderer; marker: string } | undefined {
  for (const renderer of [kustomize, helm]) {
    const marker = renderer.markers.find((name) => names.includes(name));
    if (marker) return { renderer, marker };
  }
  return undefined;
}

/** A renderer's own file that came without its folder: uploaded or piped. */
export function unrenderedInput(file: string, value: unknown): Problem | undefined {
  const typed = textAt(value, ["kind"]) !== undefined;
  const isKustomization = typed
    ? textAt(value, ["apiVersion"])?.startsWith("kustomize.config.k8s.io/")
    : kustomize.markers.includes(basename(file));
  if (!isKustomization && (typed || !helm.markers.includes(basename(file)))) return undefined;
  return problem({
    code: "needs-rendering",
    message: `This is ${isKustomization ? "a Kustomization" : "a Helm chart's Chart.yaml"}, which cannot be rendered without its folder.`,
    fix: `Name the folder${isKustomization ? " that has it as kustomization.yaml" : ""}: \`offshoot deploy NAME -f FOLDER\`.`,
    file,
  });
}
