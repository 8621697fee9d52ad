import { isMap, type JsonMap, type KubeObject } from "@/lib/kube/object";
import { formatPath, valueAt, type Path } from "@/lib/kube/path";
import type { UnlocatedProblem } from "./manifest";
import { closest } from "./suggest";
import type { YamlNode } from "./yaml/tree";

function field(node: YamlNode, name: string): YamlNode | undefined {
  return node.content instanceof Map ? node.content.get(name) : undefined;
}

/** A document's objects: itself, or what is in its List. Items of a `PodList` may leave out their type. */
export function* flattenLists(node: YamlNode): Generator<YamlNode> {
  const [apiVersion, kind, items] = ["apiVersion", "kind", "items"].map((name) => field(node, name));
  const metadata = field(node, "metadata");
  const listKind = typeof kind?.content === "string" && kind.content.endsWith("List") ? kind.content : undefined;
  const named = metadata !== undefined && field(metadata, "name") !== undefined;
  if (!kind || !listKind || !items || (named && !Array.isArray(items.content))) return yield node;
  if (items.content === null) return;
  if (!Array.isArray(items.content)) return yield node;
  for (const item of items.content) {
    const typed = field(item, "kind") ?? field(item, "apiVersion");
    if (typed || !apiVersion || listKind === "List" || !(item.content instanceof Map)) yield* flattenLists(item);
    else {
      const type = { apiVersion, kind: { ...kind, content: listKind.slice(0, -"List".length) } };
      yield { ...item, content: new Map([...Object.entries(type), ...item.content]) };
    }
  }
}

type Fault = UnlocatedProblem & { path: Path };

const NEEDS = "Every object needs apiVersion, kind and metadata.name.";

function identityFault(value: JsonMap, path: string[]): Fault | undefined {
  const found = valueAt(value, path);
  const name = formatPath(path);
  if (typeof found === "string" && found !== "") return undefined;
  if (typeof found === "number" || typeof found === "boolean") {
    return {
      path,
      code: "wrong-type",
      message: `${name} must be text, and YAML reads it as a ${typeof found}.`,
      fix: "Put it in quotes.",
    };
  }
  if (path.length > 1 && valueAt(value, ["metadata", "generateName"])) {
    const message = "The object has a generateName and no name, so a later deploy could not find it again.";
    return {
      path: ["metadata", "generateName"],
      code: "missing-name",
      message,
      fix: "Give it metadata.name. Only a Job or a hook can do without.",
    };
  }
  const at = path.length > 1 && isMap(value.metadata) ? path : path.slice(0, 1);
  const wanted = at.at(-1) ?? "";
  const siblings = Object.keys(at.length > 1 && isMap(value.metadata) ? value.metadata : value);
  const misspelt = siblings.includes(wanted) ? undefined : closest(wanted, siblings);
  const code = path.length > 1 ? "missing-name" : "missing-type";
  if (misspelt === undefined)
    return { path, code, message: `The object has no ${name}.`, fix: `Add it, or check its indentation. ${NEEDS}` };
  const message = `The object has no ${name}, but it has ${JSON.stringify(misspelt)}. Did you mean ${wanted}?`;
  return { path: [...at.slice(0, -1), misspelt], code, message, fix: `Rename the field to ${wanted}.` };
}

/** Why a value is not a Kubernetes object; nothing if it is one. */
export function objectFaults(value: unknown): Fault[] {
  if (Array.isArray(value)) {
    const fix = "Put --- between objects, or wrap them in `apiVersion: v1`, `kind: List` and `items:`.";
    return [{ path: [], code: "not-a-manifest", message: "This is a list, not a Kubernetes object.", fix }];
  }
  if (!isMap(value) || !Object.keys(value).some((key) => /^(apiVersion|kind|metadata)$/i.test(key))) {
    const message = "This is not a Kubernetes object: it has no apiVersion and no kind.";
    const fix = `${NEEDS} Remove a stray --- above it, or move a file that is no manifest out of the folder.`;
    return [{ path: [], code: "not-a-manifest", message, fix }];
  }
  if (value.kind === "List") {
    const fix = "Write `items:`, and start each object with a dash.";
    return [{ path: ["items"], code: "wrong-type", message: "A List needs items, as a list.", fix }];
  }
  if (Array.isArray(value.items) && valueAt(value, ["metadata", "name"]) === undefined) {
    const message = "This has items and no name, but its kind is not List. Did you mean kind: List?";
    return [{ path: ["kind"], code: "missing-type", message, fix: "Write kind: List." }];
  }
  return [["apiVersion"], ["kind"], ["metadata", "name"]].flatMap((path) => identityFault(value, path) ?? []);
}

export function isObject(value: unknown): value is KubeObject {
  return objectFaults(value).length === 0;
}
