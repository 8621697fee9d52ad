import type { Cluster } from "@/lib/kube/cluster";
import { exactInteger } from "@/lib/kube/json";
import { podTemplatePath } from "@/lib/kube/kinds";
import type { KubeObject } from "@/lib/kube/object";
import { setAt, textAt, type Path } from "@/lib/kube/path";
import { definedSchema, schemaAt, typeOf, type FieldType } from "@/lib/kube/schema";
import { schemaOf } from "@/lib/kube/schemas";
import type { ParsedManifest } from "./read";
import { isOldIngress } from "./normalize/ingress";
import { readPlain, toJson } from "./yaml/scalars";

/** Saves fetching a schema for the places where most variables stand. */
function isAlwaysText(object: KubeObject, path: Path): boolean {
  if (path[0] === "metadata") return true;
  if (object.apiVersion === "v1" && (path[0] === "data" || path[0] === "stringData")) return true;
  const inContainer = path.at(-5) === "containers" || path.at(-5) === "initContainers";
  return inContainer && path.at(-3) === "env" && path.at(-1) === "value" && podTemplatePath(object) !== undefined;
}

/** A number or a boolean means what it would mean if it were written there. What does not fit stays text. */
function convert(text: string, type: FieldType): unknown {
  if (type === "int-or-string") return /^\d{1,18}$/.test(text) ? exactInteger(BigInt(text)) : text;
  const value = readPlain(text.trim());
  if (type === "boolean") return typeof value === "boolean" ? value : text;
  const numeric = typeof value === "bigint" || (typeof value === "number" && Number.isFinite(value));
  return numeric && (type === "integer" || type === "number") ? toJson(value) : text;
}

/** Gives each filled-in value its field's type. The cluster is asked only if a value could be something but text. */
export async function typeVariables(cluster: Cluster, drafts: readonly ParsedManifest[]): Promise<void> {
  const definitions = drafts.map(({ object }) => object).filter(({ kind }) => kind === "CustomResourceDefinition");
  await Promise.all(
    drafts.map(async ({ object, filled }) => {
      const open = filled.flatMap(({ path }) => {
        const text = textAt(object, path) ?? "";
        const value = readPlain(text.trim());
        return typeof value === "string" || value === null || isAlwaysText(object, path) ? [] : [{ path, text }];
      });
      // No cluster has the old Ingress's schema. Its one number is the port, which the conversion reads.
      if (open.length === 0 || isOldIngress(object)) return;
      const schema = definedSchema(definitions, object) ?? (await schemaOf(cluster, object));
      for (const { path, text } of open) setAt(object, path, convert(text, typeOf(schemaAt(schema, path))));
    }),
  );
}
