import { join, posix, resolve } from "node:path";
import { readFile } from "node:fs/promises";
import { stringifyExact } from "@/lib/kube/json";
import { isMap } from "@/lib/kube/object";
import { setAt, textAt, valueAt, type Path } from "@/lib/kube/path";
import { Unrenderable, resolveReference, leaves, Budget } from "@/lib/manifests/boundary";
import { readData } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import { fillText, variablesIn, type Variables } from "@/lib/manifests/variables";
import { readPlain, toJson } from "@/lib/manifests/yaml/scalars";
import { dependenciesOf, documentOf, identityOf, withSubcharts, type Chart } from "./chart";
import { valuesSchemaOf } from "./checks";

/** What the chart's schema, else its default, else a subchart's, says that a value is. */
function typesAt(chart: Chart, path: Path): unknown[] {
  const inSchema = path.flatMap((segment) => (typeof segment === "string" ? ["properties", segment] : ["items"]));
  const declared = valueAt(valuesSchemaOf(chart), [...inSchema, "type"]);
  if (declared) return [declared].flat();
  const preset = valueAt(documentOf(chart, "values.yaml")?.value, path) ?? undefined;
  if (preset !== undefined && variablesIn(String(preset)).length === 0) return [typeof preset];
  const name = dependenciesOf(chart).find(({ alias }) => alias === path[0])?.name ?? path[0];
  const subchart = chart.subcharts.find((each) => identityOf(each).name === name);
  return subchart ? typesAt(subchart, path.slice(1)) : [];
}

/** The text "false" is true to a template, and a commit of digits that became a number would print as 1.234567e+06. */
function typed(text: string, chart: Chart, path: Path): unknown {
  const value = readPlain(text);
  if (typeof value === "string" || value === null) return text;
  const types = typesAt(chart, path);
  if (typeof value === "boolean")
    return types.includes("boolean") || (types.length === 0 && String(value) === text) ? value : text;
  const numeric = typeof value === "bigint" || Number.isFinite(value);
  return numeric && (types.includes("number") || types.includes("integer")) ? toJson(value) : text;
}

/** A values file with its variables filled in, as JSON documents. A value never adds structure. */
export function fillValues(text: string, file: string, chart: Chart, variables: Variables): string[] {
  return readData(text, file, variables).flatMap(({ value, filled, lineOf }) => {
    if (value === null) return [];
    if (!isMap(value)) {
      const complaint = { code: "bad-values", message: "Values must be a map.", fix: "Write one `key: value` a line." };
      throw new Unrenderable(complaint, file, lineOf([]));
    }
    for (const { path } of filled) setAt(value, path, typed(textAt(value, path) ?? "", chart, path));
    return stringifyExact(value);
  });
}

/** Fills in the values.yaml of the chart, and of those subcharts that are the repository's own. */
export function fillDefaults(top: Chart, variables: Variables): void {
  for (const chart of withSubcharts(top)) {
    const text = decodeText(chart.files.get("values.yaml") ?? Buffer.alloc(0));
    if (chart.packed || fillText(text, variables) === text) continue;
    const documents = fillValues(text, join(chart.shown, "values.yaml"), chart, variables);
    chart.files.set("values.yaml", Buffer.from(documents.join("\n---\n")));
  }
}

/** Fills in `a.b=${NAME}`, with what Helm's --set would take for structure escaped. */
export function fillAssignment(assignment: string, variables: Variables): string {
  const escaped = Object.entries(variables).map(([name, value]) => [name, value.replace(/[\\,{}[=.]/g, "\\$&")]);
  return fillText(assignment, Object.fromEntries(escaped));
}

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
