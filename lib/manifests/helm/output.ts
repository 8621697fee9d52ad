import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { readUpTo, Unrenderable } from "@/lib/manifests/boundary";
import { overLimit } from "@/lib/manifests/limits";
import { limits } from "@/lib/model/limits";
import type { ManifestFile } from "@/lib/model/request";
import { withFullStop } from "@/lib/model/text";
import type { Chart } from "./chart";
import { SUPPORT_FILE } from "./generators";

/** Helm starts a template's path with the chart's name, where users have its folder. */
function shownPath(chart: Chart, path: string): string {
  return join(chart.shown, path.slice(path.indexOf("/") + 1));
}

function filesOf(output: string, chart: Chart): ManifestFile[] {
  const [, ...parts] = output.split(/(?<=^|\n)---\n# Source: (.*)\n/);
  return parts.flatMap((path, index): ManifestFile[] =>
    index % 2 === 0 ? [{ path: shownPath(chart, path), text: parts[index + 1] ?? "", renderedBy: "helm" }] : [],
  );
}

/** What Helm wrote to `folder`, by template. */
export async function readOutput(folder: string, chart: Chart): Promise<ManifestFile[]> {
  const files: ManifestFile[] = [];
  let bytes = 0;
  for (const path of (await readdir(folder, { recursive: true })).sort()) {
    const info = statSync(join(folder, path));
    if (!info.isFile()) continue;
    if ((bytes += info.size) > limits.manifestBytes) throw new Unrenderable(overLimit.bytes, shownPath(chart, path));
    const text = (await readUpTo(join(folder, path), limits.manifestBytes)).toString();
    for (const file of filesOf(text, chart)) files.push(file);
  }
  return files;
}

export function failure(stderr: string, chart: Chart): Unrenderable {
  const words = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: |Use --debug flag.*/g, "")
    .replace(/\s+/g, " ")
    .trim();
  // A fault inside an `include` names each template on the way to it. Only a parse error's line is not the template's.
  const [, path, line] =
    [...words.matchAll(/([\w.-]+\/(?:[\w.-]+\/)*templates\/[\w./-]+)(?::(\d+))?/g)].findLast(
      (found) => found[2] && !found[1]?.endsWith(SUPPORT_FILE),
    ) ??
    /([\w.-]+\/(?:[\w.-]+\/)*templates\/[\w./-]+)/.exec(words) ??
    [];
  const breaksSchema = words.includes("specifications of the schema");
  const aboutValues = breaksSchema || words.includes("execution error at");
  const mentioned = words.includes("values.yaml") ? "values.yaml" : "Chart.yaml";
  const other = breaksSchema ? "values.schema.json" : mentioned;
  const fix = aboutValues
    ? "Give the chart the values that it asks for: in the project's `helm`, or with --values or --set-value."
    : "Correct the chart. `helm template --debug` on its folder shows more.";
  const message = `Helm cannot render the chart: ${withFullStop(words.slice(0, 1500) || "it was ended")}`;
  const file = path ? shownPath(chart, path) : join(chart.shown, other);
  return new Unrenderable({ code: "helm-failed", message, fix }, file, line ? Number(line) : undefined);
}
