import { join } from "node:path";
import { Unrenderable } from "@/lib/manifests/boundary";
import type { Workspace } from "@/lib/manifests/workspace";
import { withFullStop } from "@/lib/model/text";

export const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** Kustomize tells the whole way down to a fault. The last folder and file on it are the place. */
function failure(stderr: string, top: string, names: ReadonlyMap<string, string>, marker: string): Unrenderable {
  const words = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: /, "")
    .replace(/^goroutine \d+ \[[^]*/m, "")
    .trim();
  const way = [...words.matchAll(/(?:recursed accumulation of|couldn't make target for) path '([^']+)': /g)].at(-1);
  const folder = way?.[1] ?? top;
  const cause = words.slice(way ? way.index + way[0].length : 0).replace(/^(accumulating \w+: )+/, "");
  const named = [...cause.matchAll(/\.\/[^\s'":]+/g)].map(([path]) => names.get(join(folder, path))).find(Boolean);
  const own = kustomizationNames.map((name) => names.get(join(folder, name))).find(Boolean);
  const line = named && /MalformedYAMLError: yaml: line (\d+)/.exec(cause)?.[1];
  const shown = [...names]
    .sort(([a], [b]) => b.length - a.length)
    .reduce((text, [copy, name]) => text.replaceAll(copy, () => name), cause);
  const fix = /is not in or below/.test(cause)
    ? "Move the file into the Kustomization's folder, or give its folder a kustomization.yaml and name that folder."
    : "Correct it. `kustomize build` on the folder shows the same.";
  const message = `Kustomize cannot build this: ${withFullStop(shown.slice(0, 1000) || "it was ended")}`;
  return new Unrenderable(
    { code: "kustomize-failed", message, fix },
    named ?? own ?? marker,
    line ? Number(line) : undefined,
  );
}

/** The output for a folder of the workspace. Plugins are off unless a flag turns them on. */
export async function build(
  workspace: Workspace,
  folder: string,
  names: ReadonlyMap<string, string>,
  marker: string,
): Promise<string> {
  const { code, stdout, stderr } = await workspace.run(["build", folder, "--load-restrictor=LoadRestrictionsRootOnly"]);
  if (code !== 0) throw failure(stderr, folder, names, marker);
  return stdout;
}
