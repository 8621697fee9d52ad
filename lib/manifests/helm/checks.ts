import { join } from "node:path";
import { isMap } from "@/lib/kube/object";
import { withoutCredentials } from "@/lib/manifests/addresses";
import { Unrenderable } from "@/lib/manifests/boundary";
import { decodeText } from "@/lib/manifests/encoding";
import { lineAt } from "@/lib/manifests/yaml/documents";
import { isPointer, lfsPointer, requireUsable } from "@/lib/manifests/unusable";
import type { Chart } from "./chart";

const SCHEMA = "values.schema.json";

/** Helm has these built in, and would fetch any other. */
const drafts = /^https?:\/\/json-schema\.org\/(schema|draft-0[467]\/schema|draft\/(2019-09|2020-12)\/schema)#?$/;

/** Any place counts, even a `default`, because a `#/...` reference can make a schema of it. */
function foreignReference(schema: unknown): string | undefined {
  const waiting = [schema];
  for (const value of waiting) {
    if (!isMap(value) && !Array.isArray(value)) continue;
    for (const [key, item] of Object.entries(value)) {
      if (typeof item !== "string") waiting.push(item);
      else if (
        key === "$schema" ? !drafts.test(item) : /^\$(dynamicR|recursiveR|r)ef$/.test(key) && !item.startsWith("#")
      )
        return item;
    }
  }
  return undefined;
}

export function valuesSchemaOf({ shown, files }: Pick<Chart, "shown" | "files">): unknown {
  const text = decodeText(files.get(SCHEMA) ?? Buffer.alloc(0));
  try {
    return text.trim() === "" ? undefined : JSON.parse(text);
  } catch {
    const complaint = { code: "bad-chart", message: "This is not valid JSON.", fix: "Correct it, or remove it." };
    throw new Unrenderable(complaint, join(shown, SCHEMA));
  }
}

/** Helm follows a schema's references to any file of this machine and any address, and never to the chart's own files. */
export function checkSchema(chart: Pick<Chart, "shown" | "files">): void {
  const schema = valuesSchemaOf(chart);
  const reference = foreignReference(schema);
  if (reference === undefined) return;
  const text = decodeText(chart.files.get(SCHEMA) ?? Buffer.alloc(0));
  throw new Unrenderable(
    {
      code: /^https?:/i.test(reference) ? "address-not-allowed" : "outside-source",
      message: `The schema refers to ${withoutCredentials(reference)}, which is outside it.`,
      fix: 'Copy that definition into the schema, and refer to it as "#/definitions/NAME".',
    },
    join(chart.shown, SCHEMA),
    text.includes(reference) ? lineAt(text, text.indexOf(reference)) : undefined,
  );
}

const readByHelm =
  /^(templates\/(?!NOTES\.txt$)|crds\/.*\.(ya?ml|json)$|(Chart|requirements)\.(yaml|lock)$|values\.(yaml|schema\.json)$)/;

/** Enough for a whole pointer in any encoding. */
const GLANCE_BYTES = 2048;

/**
 * Refuses a file that Helm reads and that is a Git LFS pointer or in another encoding. A pointer that `.Files` prints
 * shows in the output. One that a template parses leaves no trace there, so it is looked for here.
 */
export function checkUsable({ shown, files }: Pick<Chart, "shown" | "files">): void {
  const templates = [...files].filter(([path]) => path.startsWith("templates/")).map(([, content]) => content);
  for (const [path, content] of files) {
    if (readByHelm.test(path)) requireUsable(decodeText(content.subarray(0, GLANCE_BYTES)), join(shown, path));
    if (!isPointer(content)) continue;
    const quoted = JSON.stringify(path);
    const lines = templates.filter((text) => text.includes(quoted)).flatMap((text) => text.toString().split("\n"));
    if (lines.some((line) => line.includes(quoted) && /\b(from(Yaml|Json|Toml)|Files\.Lines)/.test(line)))
      throw new Unrenderable(lfsPointer, join(shown, path));
  }
}
