import type { Argument, Command, Option } from "commander";
import type { Schema, Surface } from "./breaks";

function objectOf(fields: { name: string; required?: boolean; schema: Schema }[]): Schema {
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  const properties = Object.fromEntries(fields.map(({ name, schema }) => [name, schema]));
  return { type: "object", properties, ...(required.length > 0 && { required }) };
}

export function apiSurface({ paths, servers, components }: any): Surface {
  const surface = { takes: {} as Schema, gives: {} as Schema, shapes: components.schemas };
  for (const [path, methods] of Object.entries<any>(paths)) {
    for (const [method, { operationId, parameters, requestBody, responses }] of Object.entries<any>(methods)) {
      const route = `${method.toUpperCase()} ${servers[0].url}${path}`;
      const body = requestBody && { name: "body", ...requestBody, ...requestBody.content["application/json"] };
      surface.takes[route] = objectOf([
        ...parameters.map((each: any) => ({ ...each, ...each.content?.["application/json"] })),
        ...(body ? [body] : []),
      ]);
      // Generated clients name their functions after it.
      surface.gives[`${route} operationId`] = { const: operationId };
      for (const [status, { content = { empty: { schema: {} } } }] of Object.entries<any>(responses))
        for (const [type, { schema }] of Object.entries<any>(content))
          surface.gives[`${route} ${status} ${type}`] = schema;
    }
  }
  return surface;
}

/** A parser is a function, so what it accepts can only be tried. */
const SAMPLES = "|0|1|1000|65535|100000|90s|1h30m|400d|text|json|markdown|a=b,c|2030-01-31T17:00Z".split("|");

function valueOf({ argChoices, parseArg, variadic, defaultValue }: Option | Argument): Schema {
  const parse = parseArg ?? ((text: string) => text);
  const accepted = (argChoices ?? SAMPLES).filter((sample) => {
    try {
      parse(sample, undefined);
      return true;
    } catch {
      return false;
    }
  });
  const repeatable = variadic || Array.isArray(parse(accepted[0]!, undefined));
  const values = argChoices ? { enum: argChoices } : { examples: accepted };
  return { type: repeatable ? ["string", "array"] : "string", ...values, default: defaultValue };
}

function flagOf(option: Option): Schema {
  const { conflictsWith } = option as Option & { conflictsWith: string[] };
  const value = option.required || option.optional ? valueOf(option) : { type: [] };
  // A flag that stands alone is a boolean here.
  const type = [value.type, option.required ? [] : "boolean"].flat();
  return { ...value, type, ...(conflictsWith.length > 0 && { conflicts: conflictsWith }) };
}

/** Each command as an object of its arguments and flags. */
export function commandSchemas(tree: Map<string, Command>): Record<string, Schema> {
  return Object.fromEntries(
    [...tree].map(([words, command]) => [
      words,
      objectOf([
        ...command.aliases().map((alias) => ({ name: `alias ${alias}`, schema: {} })),
        ...command.registeredArguments.map((argument, index) => ({
          name: `argument ${index + 1}`,
          required: argument.required,
          schema: valueOf(argument),
        })),
        ...command.options.flatMap((option) => [
          { name: option.long!, required: option.mandatory, schema: flagOf(option) },
          ...(option.short ? [{ name: option.short, schema: { const: option.long } }] : []),
        ]),
      ]),
    ]),
  );
}

/** The keys of a file of defaults, such as a chart's values. */
export function keysOf(value: unknown): Schema {
  if (Array.isArray(value)) return { type: "array" };
  if (typeof value !== "object" || value === null) return { type: typeof value };
  return objectOf(Object.entries(value).map(([name, inner]) => ({ name, schema: keysOf(inner) })));
}

/** Without its prose, which is free to change. A field that is named `description` has a schema, and stays. */
export function bare<Value>(value: Value): Value {
  const isProse = (key: string, item: unknown) =>
    /^(description|summary|\$schema)$/.test(key) && typeof item === "string";
  return JSON.parse(JSON.stringify(value, (key, item) => (isProse(key, item) ? undefined : item)));
}
