import { join } from "node:path";
import { Unrenderable } from "@/lib/manifests/boundary";
import { lineAt } from "@/lib/manifests/yaml/documents";
import { problem, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { withFullStop } from "@/lib/model/text";
import { withSubcharts, type Chart } from "./chart";

/** Helm starts a template's path with the chart's name, where users have its folder. */
function shownPath(chart: Chart, path: string): string {
  return join(chart.shown, path.slice(path.indexOf("/") + 1));
}

export function filesOf(output: string, chart: Chart): ManifestFile[] {
  const [, ...parts] = output.split(/(?<=^|\n)---\n# Source: (.*)\n/);
  return parts.flatMap((path, index): ManifestFile[] =>
    index % 2 === 0 ? [{ path: shownPath(chart, path), text: parts[index + 1] ?? "", renderedBy: "helm" }] : [],
  );
}

export function failure(stderr: string, chart: Chart): Unrenderable {
  const words = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: |Use --debug flag.*/g, "")
    .replace(/\s+/g, " ")
    .trim();
  // A fault inside an `include` names each template on the way to it. Only a parse error's line is not the template's.
  const [, path, line] =
    [...words.matchAll(/([\w.-]+\/(?:[\w.-]+\/)*templates\/[\w./-]+)(?::(\d+))?/g)].findLast((found) => found[2]) ??
    /([\w.-]+\/(?:[\w.-]+\/)*templates\/[\w./-]+)/.exec(words) ??
    [];
  const aboutValues = /specifications of the schema|execution error at/.test(words);
  const other = /specifications of the schema/.test(words)
    ? "values.schema.json"
    : /values\.yaml/.test(words)
      ? "values.yaml"
      : "Chart.yaml";
  const fix = aboutValues
    ? "Give the chart the values that it asks for: in the project's `helm`, or with --values or --set-value."
    : "Correct the chart. `helm template --debug` on its folder shows more.";
  return new Unrenderable(
    {
      code: "helm-failed",
      message: `Helm cannot render the chart: ${withFullStop(words.slice(0, 1500) || "it was ended")}`,
      fix,
    },
    path ? shownPath(chart, path) : join(chart.shown, other),
    line ? Number(line) : undefined,
  );
}

/** Where the templates call a function. Comments and quoted text do not count. */
export function callsOf(top: Chart, name: string): { file: string; line: number }[] {
  const call = new RegExp(`(?<![\\w.$])${name}\\b`);
  return [...withSubcharts(top)].flatMap(({ shown, files }) =>
    [...files].flatMap(([path, content]) => {
      if (!path.startsWith("templates/") || path.endsWith("NOTES.txt") || !content.includes(name)) return [];
      const text = content.toString();
      let at = 0;
      for (const piece of text.split("{{")) {
        const action = at > 0 && !/^-?\s*\/\*/.test(piece) ? (piece.split("}}")[0] ?? "") : "";
        if (call.test(action.replace(/"[^"]*"/g, ""))) return [{ file: join(shown, path), line: lineAt(text, at) }];
        at += piece.length + 2;
      }
      return [];
    }),
  );
}

export function lookupWarnings(chart: Chart): Problem[] {
  const calls = callsOf(chart, "lookup");
  return calls.slice(0, 1).map((first) =>
    problem({
      code: "helm-lookup",
      message:
        "The chart calls `lookup`, which finds nothing here: it is always rendered as a first install, without the cluster.",
      evidence: calls.length > 1 ? calls.slice(0, 20).map(({ file, line }) => `${file}:${line}`) : [],
      fix: "Nothing needs doing if it only keeps a generated password, which Offshoot does too. Otherwise pass what it looks for as a value.",
      ...first,
    }),
  );
}
