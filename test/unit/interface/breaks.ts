import { isDeepStrictEqual } from "node:util";

/** JSON Schema, in which `examples` are values known to be accepted and `conflicts` are flags refused beside this one. */
export type Schema = Record<string, any>;

/** What Offshoot takes from programs, and what it gives them. A `$ref` names one of `shapes` in its last segment. */
export interface Surface {
  takes?: Record<string, Schema>;
  gives?: Record<string, Schema>;
  shapes?: Record<string, Schema>;
}

const LOWER = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/** Whether another of these lets more through cannot be told, so only dropping one passes. */
const OPAQUE = ["pattern", "format", "propertyNames", "multipleOf", "uniqueItems", "allOf", "not", "prefixItems"];
const MEMBERS: Record<string, string[]> = { array: ["items"], object: ["additionalProperties"] };

const shown = (value: unknown) => JSON.stringify(value);
const without = (list: unknown[] = [], others: unknown[] = []) => list.filter((item) => !others.includes(item));
const valuesOf = (schema: Schema): unknown[] | undefined =>
  schema.enum ?? ("const" in schema ? [schema.const] : undefined);
const holds = (wide: Schema, narrow: Schema) =>
  !wide.type || wide.type === narrow.type || (wide.type === "number" && narrow.type === "integer");

/** A schema as a list of alternatives that have one type each. */
function formsOf(schema: Schema, { shapes }: Surface): Schema[] {
  const { $ref, anyOf, oneOf, ...rest } = schema;
  const inner: Schema[] | undefined = $ref ? [shapes![$ref.split("/").at(-1)]!] : (anyOf ?? oneOf);
  if (inner) return inner.flatMap((form) => formsOf({ ...form, ...rest }, { shapes }));
  return [schema.type].flat().map((type) => ({ ...schema, type }));
}

function refusals(was: Schema, now: Schema): string[] {
  return [
    ...(valuesOf(now) && !valuesOf(was) ? [`now takes only ${shown(valuesOf(now))}`] : []),
    ...without(now.required, was.required).map((key) => `now requires ${key}`),
    ...without(was.examples, now.examples).map((value) => `now refuses ${shown(value)}`),
    ...without(now.conflicts, was.conflicts).map((flag) => `now conflicts with ${flag}`),
    ...LOWER.filter((key) => now[key] > (was[key] ?? -Infinity)).map((key) => `has a higher ${key}`),
    ...UPPER.filter((key) => now[key] < (was[key] ?? Infinity)).map((key) => `has a lower ${key}`),
    ...OPAQUE.filter((key) => key in now && !isDeepStrictEqual(was[key], now[key])).map((key) => `has another ${key}`),
    ...("default" in was && !isDeepStrictEqual(was.default, now.default) ? ["has another default"] : []),
    ...(now.additionalProperties === false && was.additionalProperties !== false ? ["now refuses other keys"] : []),
  ];
}

function omissions(was: Schema, now: Schema): string[] {
  const stillThere = without(was.required, now.required).filter((key) => now.properties?.[key as string]);
  return stillThere.map((key) => `may now lack ${key}`);
}

/** Every way in which a program that was written against `before` could fail against `after`. */
export function breaksBetween(before: Surface, after: Surface): string[] {
  const open = new Set<string>();

  function inForm(was: Schema, now: Schema, path: string, taken: boolean): string[] {
    const lost = valuesOf(now) ? without(valuesOf(was), valuesOf(now)) : [];
    const own = [...lost.map((value) => `has lost ${shown(value)}`), ...(taken ? refusals : omissions)(was, now)];
    const keys = (was.type && was.type !== "object" ? [] : ["properties", "patternProperties"]).flatMap((group) =>
      Object.entries<Schema>(was[group] ?? {}).flatMap(([key, schema]) =>
        inSchema(schema, now[group]?.[key], `${path} > ${key}`, taken),
      ),
    );
    const members = (MEMBERS[was.type] ?? [])
      .filter((key) => was[key] !== false && now[key] !== false && (was[key] || now[key]))
      .flatMap((key) => inSchema(was[key] ?? {}, now[key] ?? {}, `${path} > *`, taken));
    return [...own.map((text) => `${path} ${text}`), ...keys, ...members];
  }

  function inSchema(was: Schema, now: Schema | undefined, path: string, taken: boolean): string[] {
    if (!now) return [`${path} is gone`];
    // A shape may contain itself.
    const pair = was.$ref && now.$ref && `${was.$ref} ${now.$ref}`;
    if (open.has(pair)) return [];
    if (pair) open.add(pair);
    const [oldForms, newForms] = [formsOf(was, before), formsOf(now, after)];
    const found = oldForms.flatMap((old) => {
      const alike = newForms.filter((form) => holds(form, old) || (!taken && holds(old, form)));
      const [nearest] = alike.map((form) => inForm(old, form, path, taken)).sort((a, b) => a.length - b.length);
      return nearest ?? [`${path} can no longer be ${old.type ?? "anything"}`];
    });
    const surprises = taken ? [] : newForms.filter((form) => !oldForms.some((old) => holds(old, form)));
    open.delete(pair);
    return [...found, ...surprises.map(({ type }) => `${path} may now be ${type ?? "anything"}`)];
  }

  const found = (["takes", "gives"] as const).flatMap((side) =>
    Object.entries(before[side] ?? {}).flatMap(([name, schema]) =>
      inSchema(schema, after[side]?.[name], name, side === "takes"),
    ),
  );
  return [...new Set(found)];
}
