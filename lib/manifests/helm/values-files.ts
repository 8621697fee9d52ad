import { readFile } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { resolveReference, leaves, Unrenderable } from "@/lib/manifests/boundary";
import { Budget } from "@/lib/manifests/budget";
import { decodeText } from "@/lib/manifests/encoding";
import type { Chart } from "./chart";

export interface Places {
  /** The top of the checkout, with symlinks resolved. An uploaded chart has none. */
  root?: string;
  /** The folder of offshoot.yaml. */
  configFolder?: string;
}

/** A project's values file: from the chart's folder, else the top of the checkout, else beside offshoot.yaml. */
export async function readValuesFile(
  name: string,
  chart: Pick<Chart, "shown" | "files">,
  { root, configFolder }: Places,
): Promise<{ path: string; text: string }> {
  const own = chart.files.get(posix.normalize(name));
  if (own) return { path: join(chart.shown, name), text: decodeText(own) };
  for (const path of root ? [join(chart.shown, name), name] : []) {
    const real = root && !leaves(root, resolve(root, path)) && (await resolveReference(root, root, path, path));
    if (real) return { path, text: decodeText(await new Budget().read(real, path)) };
  }
  const beside = configFolder && (await readFile(resolve(configFolder, name)).catch(() => undefined));
  if (beside) return { path: name, text: decodeText(beside) };
  const message = `The project's values file ${name} is not in the chart's folder, at the top of the repository or beside offshoot.yaml.`;
  const fix = "Add it to the branch, or correct the project's helm.valuesFiles.";
  throw new Unrenderable({ code: "missing-file", message, fix }, join(chart.shown, name));
}
