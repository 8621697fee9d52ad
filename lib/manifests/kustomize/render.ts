import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { stringifyExact } from "@/lib/kube/json";
import { mapAt, removeAt, setAt } from "@/lib/kube/path";
import { readData } from "@/lib/manifests/data";
import { variablesIn } from "@/lib/manifests/variables";
import { inWorkshop, type Patience } from "@/lib/manifests/workshop";
import type { ManifestFile } from "@/lib/model/request";
import { build } from "./build";
import { Stage, type Base } from "./stage";

/** Kustomize prints every object in one style, so the annotation can be taken out as text. */
const origin = /^ {4}config\.kubernetes\.io\/origin: \|\n((?: {6}.*\n)+)/m;

/** A secretGenerator encodes `${NAME}` before it can be filled in, so such a value is handed on as plain text. */
function withOpenVariables(text: string, file: string): string {
  const secret = readData(text, file)[0]?.value;
  for (const [key, encoded] of Object.entries(mapAt(secret, ["data"]) ?? {})) {
    const bytes = Buffer.from(String(encoded), "base64");
    if (!isUtf8(bytes) || variablesIn(bytes.toString()).length === 0) continue;
    removeAt(secret, ["data", key]);
    setAt(secret, ["stringData", key], bytes.toString());
  }
  return stringifyExact(secret);
}

/** One file for each object, named after the file that it came from. Its variables are still to be filled in. */
export function renderKustomization(
  base: Base,
  marker: string,
  allowed: readonly string[],
  patience: Patience,
): Promise<ManifestFile[]> {
  return inWorkshop("kustomize", marker, patience, async (workshop) => {
    const stage = new Stage(workshop, allowed);
    const folder = await stage.add(base);
    const output = await build(workshop, folder, stage.names, marker);
    return output.split(/(?<=\n)---\n/).map((document): ManifestFile => {
      const about = origin.exec(document)?.[1] ?? "";
      const source = /^ *(?:path|configuredIn): (.*)$/m.exec(about)?.[1];
      const path = (source && stage.names.get(join(folder, source))) || marker;
      const text = document.replace(origin, "").replace(/^ {2}annotations:\n(?! {4})/m, "");
      return {
        path,
        text: about.includes("kind: SecretGenerator") ? withOpenVariables(text, path) : text,
        renderedBy: "kustomize",
      };
    });
  });
}
