import { isDeepStrictEqual } from "node:util";
import { isMap, type JsonMap } from "./object";

/** A map's key, a list's index, or the list item that has these values, such as `{ name: "web" }`. */
export type Segment = string | number | JsonMap;
export type Path = readonly Segment[];

function formatSegment(segment: Segment, position: number): string {
  if (typeof segment === "number") return `[${segment}]`;
  if (typeof segment !== "string") {
    const keys = Object.entries(segment).map(([key, value]) => `${key}=${String(value)}`);
    return `[${keys.join(",")}]`;
  }
  return position === 0 ? segment : `.${segment}`;
}

/** `spec.template.spec.containers[name=web].image` */
export function formatPath(path: Path): string {
  return path.map(formatSegment).join("");
}

/** A key that an item leaves out, such as a port's protocol, is defaulted by the server and so matches. */
export function indexOfItem(list: readonly unknown[], keys: JsonMap): number {
  const entries = Object.entries(keys);
  const exact = list.findIndex((item) => isMap(item) && entries.every(([k, v]) => isDeepStrictEqual(item[k], v)));
  if (exact >= 0) return exact;
  return list.findIndex(
    (item) =>
      isMap(item) &&
      entries.some(([key]) => key in item) &&
      entries.every(([key, value]) => !(key in item) || isDeepStrictEqual(item[key], value)),
  );
}

function child(value: unknown, segment: Segment): unknown {
  if (typeof segment === "string") return isMap(value) && Object.hasOwn(value, segment) ? value[segment] : undefined;
  if (!Array.isArray(value)) return undefined;
  return value[typeof segment === "number" ? segment : indexOfItem(value, segment)];
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce(child, root);
}

export function mapAt(root: unknown, path: Path): JsonMap | undefined {
  const value = valueAt(root, path);
  return isMap(value) ? value : undefined;
}

export function textAt(root: unknown, path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "string" ? value : undefined;
}

export function numberAt(root: unknown, path: Path): number | undefined {
  const value = valueAt(root, path);
  return typeof value === "number" ? value : undefined;
}

/** The maps in the list at `path`; none if there is no such list. */
export function itemsAt(root: unknown, path: Path): JsonMap[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value.filter(isMap) : [];
}

function put(parent: unknown, segment: Segment, value: unknown): void {
  if (typeof segment === "string") {
    if (isMap(parent))
      Object.defineProperty(parent, segment, { value, enumerable: true, writable: true, configurable: true });
  } else if (Array.isArray(parent)) {
    const index = typeof segment === "number" ? segment : indexOfItem(parent, segment);
    parent[index < 0 ? parent.length : index] = value;
  }
}

/** Sets a value in place, and makes what is missing on the way to it. */
export function setAt(root: unknown, path: Path, value: unknown): void {
  const [segment, next] = path;
  if (segment === undefined) return;
  if (next === undefined) return put(root, segment, value);
  if ((child(root, segment) ?? undefined) === undefined) {
    put(root, segment, typeof segment === "object" ? { ...segment } : typeof next === "string" ? {} : []);
  }
  setAt(child(root, segment), path.slice(1), value);
}

export function removeAt(root: unknown, path: Path): void {
  const parent = valueAt(root, path.slice(0, -1));
  const last = path.at(-1);
  if (typeof last === "string") {
    if (isMap(parent)) delete parent[last];
  } else if (last !== undefined && Array.isArray(parent)) {
    const index = typeof last === "number" ? last : indexOfItem(parent, last);
    if (index >= 0) parent.splice(index, 1);
  }
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((segment, index) => isDeepStrictEqual(segment, path[index]));
}

/** Reads a field as the API server's errors write it: `spec.ports[0].port`, `data[app.conf]`. */
export function parseServerPath(text: string): Path {
  return [...text.matchAll(/\[([^\]]*)\]|[^.[\]]+/g)].map(([whole, inner]) =>
    inner === undefined ? whole : /^\d+$/.test(inner) ? Number(inner) : inner,
  );
}
