import { isMap } from "@/lib/kube/object";
import { formatPath, type Path } from "@/lib/kube/path";
import { isClosed, schemaAt, typeOf, type Schema } from "@/lib/kube/schema";
import type { UnlocatedProblem } from "@/lib/manifests/manifest";
import { closest } from "@/lib/manifests/suggest";
import { enumerate } from "@/lib/model/text";

interface Place {
  /** Such as `spec.containers[]`. */
  at: string;
  schema: Schema;
  /** Levels up and down from where the field was written. */
  steps: number;
}

const MAX_STEPS = 5;
/** Fields that are never suggested: they are rarely meant, and repeat many common names. */
const unlikely = new Set(["status", "managedFields", "ownerReferences", "ephemeralContainers", "initContainers"]);

/** The maps around a path, nearest first, and of equally near ones, those above it. */
function placesAround(root: Schema, parent: Path): Place[] {
  const places = new Map<Schema, Place>();
  const descend = (at: string, written: Schema, steps: number): void => {
    const schema = written.items ?? written;
    if (!schema.properties || steps > MAX_STEPS || (places.get(schema)?.steps ?? Infinity) <= steps) return;
    const here = written.items ? `${at}[]` : at;
    places.set(schema, { at: here, schema, steps });
    for (const [name, child] of Object.entries(schema.properties)) {
      if (!unlikely.has(name)) descend(here ? `${here}.${name}` : name, child, steps + 1);
    }
  };
  let steps = 0;
  for (let length = parent.length; length >= 0; length--) {
    const schema = schemaAt(root, parent.slice(0, length));
    if (!schema || schema.items) continue;
    descend(formatPath(parent.slice(0, length)), schema, steps);
    steps += 0.9;
  }
  return [...places.values()].sort((a, b) => a.steps - b.steps);
}

/** Whether a value could be meant for a field, if perhaps with a dash too many or too few. */
function suits(value: unknown, field: Schema): boolean {
  const [item, schema] = [Array.isArray(value) ? value[0] : value, field.items ?? field];
  if (!isMap(item)) return item === undefined || typeOf(schema) !== "map";
  if (!isClosed(schema)) return typeOf(schema) === "map" || typeOf(schema) === "anything";
  const keys = Object.keys(item);
  return keys.length === 0 || keys.some((key) => Object.hasOwn(schema.properties ?? {}, key));
}

/** Says what a field that the schema does not have was probably meant to be. */
export function unknownField(kind: string, root: Schema, parent: Path, name: string, value: unknown): UnlocatedProblem {
  const siblings = Object.keys(schemaAt(root, parent)?.properties ?? {});
  const unknown = `${parent.length > 0 ? formatPath(parent) : kind} has no field ${name}.`;
  const homes = placesAround(root, parent).flatMap(({ at, schema, steps }) => {
    const field = schema.properties && Object.hasOwn(schema.properties, name) ? schema.properties[name] : undefined;
    return field && suits(value, field) ? [{ at, field, steps }] : [];
  });
  const [home] = homes;
  const spelling = closest(name, siblings);
  const spellingSuits = spelling !== undefined && suits(value, schemaAt(root, [...parent, spelling]) ?? {});
  if (spelling !== undefined && (spellingSuits || !home)) {
    return {
      code: "unknown-field",
      message: `${unknown} Did you mean ${spelling}?`,
      fix: `Rename the field to ${spelling}.`,
    };
  }
  if (home) {
    const nearest = homes.filter(({ steps }) => steps === home.steps).slice(0, 3);
    const targets = nearest.map(({ at }) => (at ? `${at}.${name}` : `${name} at the top level`));
    const asList = home.field.items && !Array.isArray(value) ? ", as a list with a dash before each item" : "";
    const fix = `Move it ${home.at ? `under ${home.at}` : "to the top level"}${asList}. Check its indentation.`;
    return { code: "misplaced-field", message: `${unknown} Did you mean ${targets.join(" or ")}?`, fix };
  }
  const fix = `Remove it, or check its spelling and indentation. The fields here are ${enumerate(
    siblings.filter((each) => each !== "status"),
    12,
  )}.`;
  return { code: "unknown-field", message: unknown, fix };
}
