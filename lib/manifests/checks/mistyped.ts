import { isExactInteger } from "@/lib/kube/json";
import { formatPath, type Path } from "@/lib/kube/path";
import type { FieldType } from "@/lib/kube/schema";
import type { UnlocatedProblem } from "@/lib/manifests/manifest";
import { howToFill, variablesIn } from "@/lib/manifests/variables";
import { readPlain } from "@/lib/manifests/yaml/scalars";
import { templateComplaint } from "./templates";

type ValueType = Exclude<FieldType, "int-or-string" | "quantity" | "anything">;

function typeOfValue(value: unknown): ValueType {
  if (Number.isInteger(value) || isExactInteger(value)) return "integer";
  if (typeof value === "string") return "text";
  if (typeof value === "number") return "number";
  if (typeof value === "boolean") return "boolean";
  return Array.isArray(value) ? "list" : "map";
}

const types: Record<Exclude<FieldType, "anything">, { name: string; takes: ValueType[] }> = {
  map: { name: "a map", takes: ["map"] },
  list: { name: "a list", takes: ["list"] },
  text: { name: "text", takes: ["text"] },
  integer: { name: "a whole number", takes: ["integer"] },
  number: { name: "a number", takes: ["integer", "number"] },
  boolean: { name: "true or false", takes: ["boolean"] },
  "int-or-string": { name: "a whole number or text", takes: ["integer", "text"] },
  quantity: { name: "a quantity, such as 500m or 1Gi", takes: ["integer", "number", "text"] },
};

function fixFor(value: unknown, found: ValueType, wanted: Exclude<FieldType, "anything">): string {
  if (wanted === "list") return "Start each item on a line of its own with a dash, or put the items in [ ].";
  if (wanted === "map")
    return found === "list"
      ? "Remove the dashes, and write `key: value` lines."
      : "Write `key: value` lines under it, with a space after each colon.";
  if (found === "map" || found === "list")
    return "Check the indentation below it. Put text with a colon or brackets in quotes, or after a |.";
  if (types[wanted].takes.includes("text"))
    return found === "boolean"
      ? "Put it in quotes: YAML reads yes, no, on, off, y and n as booleans too."
      : "Put it in quotes.";
  const unquoted = typeof value === "string" ? readPlain(value) : null;
  const fits =
    typeof unquoted === "boolean" ? wanted === "boolean" : typeof unquoted === "bigint" && wanted !== "boolean";
  return fits ? "Remove the quotes." : `Give it ${types[wanted].name}.`;
}

/** `must` says what the field needs, such as "spec.replicas must be a whole number". */
export function unfilledVariable(must: string, name: string): UnlocatedProblem {
  return { code: "unfilled-variable", message: `${must}, and \${${name}} has no value.`, fix: howToFill(name) };
}

/** What is wrong with a value's type, if anything. The value is never quoted: it may be a secret. */
export function typeComplaint(path: Path, value: unknown, wanted: FieldType): UnlocatedProblem | undefined {
  const found = typeOfValue(value);
  if (wanted === "anything" || types[wanted].takes.includes(found)) return undefined;
  const must = `${formatPath(path)} must be ${types[wanted].name}`;
  if (typeof value === "string") {
    const [name] = path[0] === "data" || path[0] === "stringData" ? [] : variablesIn(value);
    if (name && wanted !== "map" && wanted !== "list") return unfilledVariable(must, name);
    const template = templateComplaint(value);
    if (template) return template;
  }
  const fraction = found === "number" && types[wanted].takes.includes("integer");
  const is = fraction
    ? "a fraction"
    : found === "boolean"
      ? "a boolean"
      : found === "integer"
        ? "a number"
        : types[found].name;
  return { code: "wrong-type", message: `${must}, and is ${is}.`, fix: fixFor(value, found, wanted) };
}
