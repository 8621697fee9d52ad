import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { stringifyExact } from "@/lib/kube/json";
import { mapAt, removeAt, setAt } from "@/lib/kube/path";
import { readData } from "@/lib/manifests/data";
import { variablesIn } from "@/lib/manifests/variables";
import { inWorkspace, type RenderTimeout, type Workspace } from "@/lib/manifests/workspace";
import type { ManifestFile, PackedKustomization } from "@/lib/model/request";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { build } from "./build";
import { StagingArea, type Base } from "./stage";
import { deferChart } from "./stage-charts";

/** Kustomize prints every object in one style, so the annotation can be taken out as text. */
const origin = /^ {4}config\.kubernetes\.io\/origin: \|\n((?: {6}.*\n)+)/m;

/** A secretGenerator encodes `${NAME}` before it can be filled in, so such a value is handed on as plain text. */
async function withOpenVariables(text: string, file: string, { signal }: Workspace): Promise<string> {
  // Its tokens are counted with the other manifests'.
  const secret = (await readData(text, file, { signal }))[0]?.value;
  for (const [key, encoded] of Object.entries(mapAt(secret, ["data"]) ?? {})) {
    const bytes = Buffer.from(String(encoded), "base64");
    if (!isUtf8(bytes) || variablesIn(bytes.toString()).length === 0) continue;
    removeAt(secret, ["data", key]);
    setAt(secret, ["stringData", key], bytes.toString());
  }
  return stringifyExact(secret);
}

/** One file for each object, named after the file that it came from. Its variables are still to be filled in. */
export async function buildStaged(
  workspace: Workspace,
  stage: StagingArea,
  folder: string,
  marker: string,
): Promise<ManifestFile[]> {
  const output = await build(workspace, folder, stage.names, marker);
  const files: ManifestFile[] = [];
  for (const document of output.split(/(?<=\n)---\n/)) {
    await yieldIfBusy();
    const about = origin.exec(document)?.[1] ?? "";
    const source = /^ *(?:path|configuredIn): (.*)$/m.exec(about)?.[1];
    const path = (source && stage.names.get(join(folder, source))) || marker;
    const text = document.replace(origin, "").replace(/^ {2}annotations:\n(?! {4})/m, "");
    files.push({
      path,
      text: about.includes("kind: SecretGenerator") ? await withOpenVariables(text, path, workspace) : text,
      renderedBy: "kustomize",
    });
  }
  return files;
}

async function pack(
  workspace: Workspace,
  stage: StagingArea,
  folder: string,
  charts: [string, Record<string, string>][],
): Promise<PackedKustomization> {
  const inTree = (path: string): string => relative(join(workspace.folder, "tree"), path);
  const packed: PackedKustomization = {
    folder: inTree(folder),
    files: {},
    names: {},
    digest: stage.hash.digest("hex"),
  };
  for (const [location, chart] of charts) {
    for (const [path, content] of Object.entries(chart)) packed.files[relative("/", join(location, path))] = content;
  }
  for (const [path, name] of stage.names) {
    if ((await stat(path)).isDirectory()) continue;
    packed.files[inTree(path)] = await readFile(path, "base64");
    packed.names[inTree(path)] = name;
  }
  return packed;
}

/** A Kustomization's output. One with charts is only packed, to be built where the cluster and the variables are known. */
export function renderKustomization(
  base: Base,
  marker: string,
  allowed: readonly string[],
  timeout: RenderTimeout,
): Promise<ManifestFile[]> {
  return inWorkspace("kustomize", marker, timeout, async (workspace) => {
    const charts: [string, Record<string, string>][] = [];
    const stage = new StagingArea(
      workspace,
      allowed,
      async (area, item) => void charts.push(await deferChart(area, item)),
    );
    const folder = await stage.add(base);
    if (charts.length === 0) return buildStaged(workspace, stage, folder, marker);
    return [{ path: marker, text: "", kustomization: await pack(workspace, stage, folder, charts) }];
  });
}
