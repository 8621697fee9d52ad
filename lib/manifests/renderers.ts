import { basename } from "node:path";
import { textAt } from "@/lib/kube/path";
import { problem, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";

export interface Folder {
  /** On disk, with symlinks resolved. */
  real: string;
  /** As the user would name it. */
  shown: string;
}

export interface Rendered {
  files: ManifestFile[];
  blockers: Problem[];
}

/** Turns a folder whose files are not the manifests themselves into manifests. */
interface Renderer {
  /** A folder is this renderer's if it holds a file with one of these names. */
  markers: string[];
  render(folder: Folder, marker: string): Promise<Rendered>;
}

function needsKustomize(file: string, folder: string): Problem {
  const message = "This is a Kustomization, and Offshoot reads only plain manifests.";
  const fix = `Render it and pipe the output: \`kubectl kustomize ${folder} | offshoot deploy NAME -f -\`.`;
  return problem({ code: "needs-rendering", message, fix, file });
}

function needsHelm(file: string, folder: string): Problem {
  const message = "This is a Helm chart, and Offshoot reads only plain manifests.";
  const fix = `Render it and pipe the output: \`helm template NAME ${folder} | offshoot deploy NAME -f -\`.`;
  return problem({ code: "needs-rendering", message, fix, file });
}

function refusing(markers: string[], explain: (file: string, folder: string) => Problem): Renderer {
  return { markers, render: async ({ shown }, marker) => ({ files: [], blockers: [explain(marker, shown)] }) };
}

const kustomize = refusing(["kustomization.yaml", "kustomization.yml", "Kustomization"], needsKustomize);
const helm = refusing(["Chart.yaml"], needsHelm);

/** The renderer for a folder with these files, and the file that says so. Plain manifests need none. */
export function rendererFor(names: readonly string[]): { renderer: Renderer; marker: string } | undefined {
  for (const renderer of [kustomize, helm]) {
    const marker = renderer.markers.find((name) => names.includes(name));
    if (marker) return { renderer, marker };
  }
  return undefined;
}

/** A renderer's own file that came without its folder: named by itself, uploaded or piped. */
export function unrenderedInput(file: string, value: unknown): Problem | undefined {
  const typed = textAt(value, ["kind"]) !== undefined;
  const isKustomization = typed
    ? textAt(value, ["apiVersion"])?.startsWith("kustomize.config.k8s.io/")
    : kustomize.markers.includes(basename(file));
  if (isKustomization) return needsKustomize(file, "FOLDER");
  return !typed && helm.markers.includes(basename(file)) ? needsHelm(file, "FOLDER") : undefined;
}
