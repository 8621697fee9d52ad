import type { KubeObject, ObjectType } from "./object";
import { itemsAt, mapAt, textAt, type Path } from "./path";

/** The parts of OpenAPI v3 that say which fields there are, and of which type. */
export interface Schema {
  type?: string;
  format?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  default?: unknown;
  $ref?: string;
  allOf?: Schema[];
  oneOf?: Schema[];
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-embedded-resource"?: boolean;
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
}

export type FieldType =
  "map" | "list" | "text" | "integer" | "number" | "boolean" | "int-or-string" | "quantity" | "anything";

const fieldTypes: Record<string, FieldType> = {
  object: "map",
  array: "list",
  string: "text",
  integer: "integer",
  number: "number",
  boolean: "boolean",
};

export function typeOf(schema: Schema | undefined): FieldType {
  if (!schema) return "anything";
  if (schema["x-kubernetes-int-or-string"] || schema.format === "int-or-string") return "int-or-string";
  if (!schema.type && schema.oneOf?.some?.((option) => option?.type === "number")) return "quantity";
  return fieldTypes[schema.type ?? ""] ?? "anything";
}

/** The schema of a map's key or a list's item. */
export function childSchema(schema: Schema | undefined, segment: Path[number]): Schema | undefined {
  if (typeof segment !== "string") return schema?.items;
  if (schema?.properties && Object.hasOwn(schema.properties, segment)) return schema.properties[segment];
  return typeof schema?.additionalProperties === "object" ? schema.additionalProperties : undefined;
}

export function schemaAt(root: Schema | undefined, path: Path): Schema | undefined {
  return path.reduce(childSchema, root);
}

/** Whether a map may have only the fields that its schema lists. */
export function isClosed(schema: Schema): boolean {
  return Boolean(schema.properties) && !schema.additionalProperties && !schema["x-kubernetes-preserve-unknown-fields"];
}

/** The schema that one of these CRDs gives a type. */
export function definedSchema(objects: readonly KubeObject[], { apiVersion, kind }: ObjectType): Schema | undefined {
  for (const definition of objects) {
    if (definition.kind !== "CustomResourceDefinition") continue;
    if (textAt(definition, ["spec", "names", "kind"]) !== kind) continue;
    const group = textAt(definition, ["spec", "group"]);
    const version = itemsAt(definition, ["spec", "versions"]).find(({ name }) => `${group}/${name}` === apiVersion);
    const schema = mapAt(version, ["schema", "openAPIV3Schema"]) as Schema | undefined;
    // A CRD need not list the fields that every object has.
    if (schema) return { ...schema, properties: { ...schema.properties, apiVersion: {}, kind: {}, metadata: {} } };
  }
  return undefined;
}
