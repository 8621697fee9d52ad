import { isMap, type JsonMap } from "@/lib/kube/object";
import { indexOfItem, setAt, valueAt, type Path } from "@/lib/kube/path";
import { limits } from "@/lib/model/limits";
import { overLimit, Unreadable } from "./limits";
import { fillText, isBuiltIn, type Variables } from "./variables";
import type { YamlNode } from "./yaml/tree";

/** A value that a variable went into. Its path holds only keys and indexes. */
export interface Filled {
  path: Path;
  names: string[];
}

export interface Expanded {
  value: unknown;
  filled: Filled[];
  /** Keys that became the same once their variables were filled in. */
  collisions: Path[];
  /** A field's line, counted from the start of its YAML document. */
  lineOf(path: Path): number;
  /** The variables, other than the built-in ones, that went into a field's value. */
  parametersOf(path: Path): string[];
}

/** Goes by the map or list that holds a value, so the answer stays right when items are later removed or moved. */
function parameterFinder(value: unknown, filled: Filled[]): Expanded["parametersOf"] {
  const holders = new Map<unknown, Map<unknown, string[]>>();
  for (const { path, names } of filled) {
    const holder = valueAt(value, path.slice(0, -1));
    const parameters = names.filter((name) => !isBuiltIn(name));
    holders.set(holder, (holders.get(holder) ?? new Map<unknown, string[]>()).set(path.at(-1), parameters));
  }
  return (path) => holders.get(valueAt(value, path.slice(0, -1)))?.get(path.at(-1)) ?? [];
}

/** Turns trees into plain values with their variables filled in, within one size limit for them all. */
export class Expander {
  private bytes = 0;

  /** Where they are undefined, even `$${NAME}` stays as it is written. */
  constructor(public variables: Variables | undefined) {}

  expand(root: YamlNode): Expanded {
    // Lines hang on the maps and lists themselves, so they stay right when items are later removed or moved.
    const origins = new Map<unknown, YamlNode>();
    const filled: Filled[] = [];
    const collisions: Path[] = [];
    const path: (string | number)[] = [];

    const child = (segment: string | number, node: YamlNode): unknown => {
      path.push(segment);
      const value = visit(node);
      path.pop();
      return value;
    };
    const visit = (node: YamlNode): unknown => {
      const { content } = node;
      this.spend(1);
      if (typeof content === "string") {
        const names: string[] = [];
        const text = this.fill(content, names);
        if (names.length > 0) filled.push({ path: [...path], names });
        return text;
      }
      if (typeof content !== "object" || content === null) return content;
      if (Array.isArray(content)) {
        const list = content.map((item, index) => child(index, item));
        origins.set(list, node);
        return list;
      }
      const map: JsonMap = {};
      for (const [written, field] of content) {
        const key = this.fill(written, []);
        if (Object.hasOwn(map, key)) collisions.push([...path, key]);
        if (key === "__proto__") setAt(map, [key], child(key, field));
        else map[key] = child(key, field);
      }
      origins.set(map, node);
      return map;
    };

    const value = visit(root);
    const lineOf = (wanted: Path): number => {
      let [at, line] = [value, root.line];
      for (const segment of wanted) {
        const next = valueAt(at, [segment]);
        line = (origins.get(next) ?? this.childOf(origins.get(at), at, segment))?.line ?? line;
        if (!isMap(next) && !Array.isArray(next)) break;
        at = next;
      }
      return line;
    };
    return { value, filled, collisions, lineOf, parametersOf: parameterFinder(value, filled) };
  }

  private childOf(node: YamlNode | undefined, value: unknown, segment: Path[number]): YamlNode | undefined {
    const content = node?.content;
    if (content instanceof Map && typeof segment === "string") {
      return (
        content.get(segment) ?? [...content].findLast(([key]) => fillText(key, this.variables ?? {}) === segment)?.[1]
      );
    }
    if (!Array.isArray(content) || !Array.isArray(value) || typeof segment === "string") return undefined;
    return content[typeof segment === "number" ? segment : indexOfItem(value, segment)];
  }

  private fill(text: string, names: string[]): string {
    this.spend(text.length);
    if (!this.variables) return text;
    return fillText(text, this.variables, (name, value) => {
      this.spend(value.length - name.length - 3);
      if (!names.includes(name)) names.push(name);
    });
  }

  private spend(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes > limits.manifestBytes) throw new Unreadable(overLimit.expandedBytes);
  }
}
