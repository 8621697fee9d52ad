import { z } from "zod";
import { DNS_LABEL } from "@/lib/sources/names";
import { Config } from "./project";

interface Schema {
  /** The words of `textThat`, such as "a duration". */
  expects?: string;
  description?: string;
  type?: string | string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  required?: string[];
  [keyword: string]: unknown;
}

/** Offshoot takes any scalar as it is written, and a key with nothing after it as left out. */
const SCALAR = ["string", "number", "boolean", "null"];
const DURATION = "( *[0-9]+(\\.[0-9]+)? *([mM][sS]|[smhdwSMHDW]))+ *";

/** What an editor can check of a value. The rest is left to `offshoot doctor`. */
const expectations: Record<string, Schema> = {
  "true or false": {
    anyOf: [{ type: ["boolean", "null"] }, { enum: ["true", "false", "yes", "no", "on", "off", 0, 1] }],
  },
  "a duration": { type: ["string", "null"], pattern: `^${DURATION}$` },
  "a duration or 0": {
    anyOf: [{ type: ["string", "null"], pattern: `^(${DURATION}|0|none|off|no)$` }, { enum: [0, false] }],
  },
  "a whole number": { type: ["integer", "string", "null"], pattern: "^[0-9]+$", minimum: 0 },
  "a namespace's name": { type: ["string", "integer", "null"], pattern: DNS_LABEL.source },
  "a web address": { type: ["string", "null"], pattern: "^(https?://|\\$\\{)" },
};

function convert(schema: Schema, path: string[]): Schema {
  const { type, properties, additionalProperties: values, items, required, expects = "" } = schema;
  if (Array.isArray(schema.enum)) return { enum: [...schema.enum, null] };
  if (type === "string") return expectations[expects] ?? { type: SCALAR };
  if (items) {
    const item = convert(items, path);
    const list = { type: ["array", "null"], items: item };
    // One value may be written without the brackets.
    return items.type === "string" ? { anyOf: [list, item] } : list;
  }
  if (type !== "object") return {};
  if (!properties) {
    return { type: ["object", "null"], additionalProperties: convert(values as Schema, [...path, "*"]) };
  }
  const keys = Object.entries(properties).map(([key, property]) => {
    const { description } = property;
    return [key, { ...(description && { description }), ...convert(property, [...path, key]) }];
  });
  return {
    // A chart repository may be written as its address alone.
    type: path.at(-1) === "repositories" ? ["object", "string"] : ["object", "null"],
    properties: Object.fromEntries(keys),
    ...(required && { required }),
    additionalProperties: false,
  };
}

/** offshoot.yaml for editors, made from the shapes that read it. Draft 7 is the one that they all know. */
export function configSchema(): Schema {
  const shapes = z.toJSONSchema(Config, { io: "input", unrepresentable: "any", target: "draft-7" });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "offshoot.yaml",
    ...convert(shapes as Schema, []),
    patternProperties: { "^x-": { description: "A place for YAML anchors." } },
  };
}
