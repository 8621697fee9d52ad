import type { Cluster } from "@/lib/kube/cluster";
import { isMap } from "@/lib/kube/object";
import { formatPath, type Path, type Segment } from "@/lib/kube/path";
import { childSchema, isClosed, typeOf, type Schema } from "@/lib/kube/schema";
import { schemaOf } from "@/lib/kube/schemas";
import { problemAt, type UnlocatedProblem, type Manifest } from "@/lib/manifests/manifest";
import { variablesIn } from "@/lib/manifests/variables";
import type { Problem } from "@/lib/model/problem";
import { unknownField } from "./misplaced";
import { typeComplaint, unfilledVariable } from "./mistyped";

type Found = Generator<[Path, UnlocatedProblem]>;

const MAX_PROBLEMS = 100;
const quantity = /^[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/;
const ofEveryObject = new Set(["apiVersion", "kind", "metadata"]);

/** The cluster refuses these while it decodes, and so names no field. */
function valueComplaint(path: Path, value: unknown, schema: Schema): UnlocatedProblem | undefined {
  const field = formatPath(path);
  if (typeOf(schema) === "quantity" && typeof value === "string" && !quantity.test(value.trim())) {
    const [name] = variablesIn(value);
    if (name) return unfilledVariable(`${field} must be a quantity`, name);
    return {
      code: "wrong-type",
      message: `${field} is not a quantity.`,
      fix: "Write a number and a unit such as m, Mi or Gi, with no space and no B: 250m, 512Mi.",
    };
  }
  if (schema.format === "int32" && typeof value === "number" && (value | 0) !== value) {
    return {
      code: "wrong-type",
      message: `${field} is too large a number.`,
      fix: "Give it one of at most 2,147,483,647.",
    };
  }
  return undefined;
}

/** A path segment for a list item: its name, where that identifies it. */
function segmentOf(list: unknown[], index: number): Segment {
  const item = list[index];
  const name = isMap(item) ? item.name : undefined;
  const unique =
    typeof name === "string" &&
    list.length <= 500 &&
    list.every((other) => other === item || !isMap(other) || other.name !== name);
  return unique ? { name } : index;
}

class Check {
  constructor(
    private readonly kind: string,
    private readonly root: Schema,
  ) {}

  *value(value: unknown, schema: Schema | undefined, path: Path): Found {
    if (!schema || value === null || value === undefined) return;
    const complaint = typeComplaint(path, value, typeOf(schema)) ?? valueComplaint(path, value, schema);
    if (complaint) yield [path, complaint];
    else if (Array.isArray(value)) yield* this.list(value, schema, path);
    else if (isMap(value)) {
      for (const [name, child] of Object.entries(value)) {
        const field = childSchema(schema, name);
        const implied = ofEveryObject.has(name) && schema["x-kubernetes-embedded-resource"];
        if (field || implied || !isClosed(schema)) yield* this.value(child, field, [...path, name]);
        else yield [[...path, name], unknownField(this.kind, this.root, path, name, child)];
      }
    }
  }

  private *list(list: unknown[], schema: Schema, path: Path): Found {
    const keys = schema["x-kubernetes-list-map-keys"] ?? [];
    const seen = new Set<string>();
    for (const [index, item] of list.entries()) {
      const at = [...path, segmentOf(list, index)];
      if (item === null && typeOf(schema.items) === "map") {
        const message = `${formatPath(path)} has an empty item.`;
        yield [at, { code: "wrong-type", message, fix: "Remove the dash that has nothing after it." }];
      }
      yield* this.value(item, schema.items, at);
      if (keys.length === 0 || !isMap(item)) continue;
      const identity = keys.map((key) => item[key] ?? childSchema(schema.items, key)?.default);
      if (identity.includes(undefined)) continue;
      if (seen.has(JSON.stringify(identity))) {
        const message = `${formatPath(path)} has two items with the same ${keys.join(" and ")}.`;
        yield [at, { code: "repeated-item", message, fix: "Remove or change one of them." }];
      }
      seen.add(JSON.stringify(identity));
    }
  }
}

/** Every unknown, misplaced and mistyped field. The cluster names only the first, and may quote its value. */
export async function checkAgainstSchema(cluster: Cluster, manifest: Manifest): Promise<Problem[]> {
  const schema = await schemaOf(cluster, manifest.object);
  if (!schema) return [];
  const problems: Problem[] = [];
  for (const [path, complaint] of new Check(manifest.object.kind, schema).value(manifest.object, schema, [])) {
    if (problems.push(problemAt(manifest, path, complaint)) === MAX_PROBLEMS) break;
  }
  return problems;
}
