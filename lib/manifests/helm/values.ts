import { join, posix, resolve } from "node:path";
import { readFile } from "node:fs/promises";
import { stringifyExact } from "@/lib/kube/json";
import { isMap } from "@/lib/kube/object";
import { setAt, textAt, valueAt, type Path } from "@/lib/kube/path";
import { Unrenderable, resolveReference, leaves, Budget } from "@/lib/manifests/boundary";
import { readData } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import type { YamlContext } from "@/lib/manifests/ledger";
import { fillText, variablesIn, type Variables } from "@/lib/manifests/variables";
import { readPlain, toJson } from "@/lib/manifests/yaml/scalars";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { dependenciesOf, identityOf, withSubcharts, type Chart } from "./chart";
import { valuesSchemaOf } from "./checks";

const declarations = new WeakMap<Chart, { schema: unknown; defaults: unknown }>();

/** What the chart's schema, else its default, else a subchart's, says that a value is. */
async function typesAt(chart: Chart, path: Path, reading: YamlContext): Promise<unknown[]> {
  const known = declarations.get(chart) ?? { schema: valuesSchemaOf(chart), defaults: undefined };
  declarations.set(chart, known);
  const inSchema = path.flatMap((segment) => (typeof segment === "string" ? ["properties", segment] : ["items"]));
  const declared = valueAt(known.schema, [...inSchema, "type"]);
  if (declared) return [declared].flat();
  known.defaults ??= (await readData(defaultsOf(chart), join(chart.shown, "values.yaml"), reading))[0]?.value ?? {};
  const preset = valueAt(known.defaults, path) ?? undefined;
  if (preset !== undefined && variablesIn(String(preset)).length === 0) return [typeof preset];
  const name = dependenciesOf(chart).find(({ alias }) => alias === path[0])?.name ?? path[0];
  const subchart = chart.subcharts.find((each) => identityOf(each).name === name);
  return subchart ? typesAt(subchart, path.slice(1), reading) : [];
}

function defaultsOf({ files }: Chart): string {
  return decodeText(files.get("values.yaml") ?? Buffer.alloc(0));
}

/** The text "false" is true to a template, and a commit of digits that became a number would print as 1.234567e+06. */
async function typed(text: string, chart: Chart, path: Path, reading: YamlContext): Promise<unknown> {
  const value = readPlain(text);
  if (typeof value === "string" || value === null) return text;
  await yieldIfBusy();
  const types = await typesAt(chart, path, reading);
  if (typeof value === "boolean")
    return types.includes("boolean") || (types.length === 0 && String(value) === text) ? value : text;
  const numeric = typeof value === "bigint" || Number.isFinite(value);
  return numeric && (types.includes("number") || types.includes("integer")) ? toJson(value) : text;
}

/** Values files with their variables filled in, as JSON documents. A value never adds structure. */
export async function fillValues(
  files: readonly { path: string; text: string }[],
  chart: Chart,
  variables: Variables,
  reading: YamlContext,
): Promise<string[]> {
  const documents: string[] = [];
  for (const { path: file, text } of files) {
    for (const { value, filled, lineOf } of await readData(text, file, reading, variables)) {
      if (value === null) continue;
      if (!isMap(value)) {
        const complaint = {
          code: "bad-values",
          message: "Values must be a map.",
          fix: "Write one `key: value` a line.",
        };
        throw new Unrenderable(complaint, file, lineOf([]));
      }
      for (const { path } of filled) setAt(value, path, await typed(textAt(value, path) ?? "", chart, path, reading));
      await yieldIfBusy();
      documents.push(stringifyExact(value));
    }
  }
  return documents;
}

/** Fills in the values.yaml of the chart, and of those subcharts that are the repository's own. */
export async function fillDefaults(top: Chart, variables: Variables, reading: YamlContext): Promise<void> {
  for (const chart of withSubcharts(top)) {
    const text = defaultsOf(chart);
    if (chart.packed || fillText(text, variables) === text) continue;
    const documents = await fillValues([{ path: join(chart.shown, "values.yaml"), text }], chart, variables, reading);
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
