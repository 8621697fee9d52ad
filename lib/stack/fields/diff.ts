import { isDeepStrictEqual } from "node:util";
import { LAST_APPLIED, annotationKeys, labelKeys } from "@/lib/kube/labels";
import { isMap, type JsonMap, type KubeObject } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";

export interface Difference {
  path: Path;
  before: unknown;
  after: unknown;
}

/** The keys that may identify a list's items, in the order in which they are tried. */
const itemKeys = [
  ["mountPath"],
  ["name"],
  ["containerPort"],
  ["port"],
  ["port", "protocol"],
  ["host"],
  ["path"],
  ["ip"],
];

/** Written by the server or by Offshoot for their own use. */
const bookkeeping = new Set<string>([
  LAST_APPLIED,
  "deprecated.daemonset.template.generation",
  labelKeys.id,
  labelKeys.control,
  annotationKeys.provenance,
]);

function identify(item: unknown, keys: string[]): JsonMap | undefined {
  if (!isMap(item) || keys.some((key) => !["string", "number"].includes(typeof item[key]))) return undefined;
  return Object.fromEntries(keys.map((key) => [key, item[key]]));
}

function indexBy(list: unknown[], keys: string[]): Map<string, unknown> | undefined {
  const index = new Map<string, unknown>();
  for (const item of list) {
    const id = identify(item, keys);
    if (!id) return undefined;
    index.set(JSON.stringify(id), item);
  }
  return index.size === list.length ? index : undefined;
}

function diffLists(before: unknown[], after: unknown[], path: Path): Difference[] {
  for (const keys of itemKeys) {
    const [old, next] = [indexBy(before, keys), indexBy(after, keys)];
    if (!old || !next) continue;
    const shared = (from: Map<string, unknown>): string[] =>
      [...from.keys()].filter((id) => old.has(id) && next.has(id));
    // Order matters, to init containers and to variables that use each other, and has no path of its own.
    if (!isDeepStrictEqual(shared(old), shared(next))) return [{ path, before, after }];
    const ids = [...new Set([...old.keys(), ...next.keys()])];
    return ids.flatMap((id) => diffValues(old.get(id), next.get(id), [...path, JSON.parse(id) as JsonMap]));
  }
  if (before.length !== after.length || !before.every(isMap)) return [{ path, before, after }];
  return before.flatMap((item, index) => diffValues(item, after[index], [...path, index]));
}

/** Maps whose keys are listed one by one, even when the whole map comes or goes. */
function isListedByKey(path: Path): boolean {
  const last = path.at(-1);
  return (
    last === "labels" || last === "annotations" || (path.length === 1 && (last === "data" || last === "binaryData"))
  );
}

function diffValues(before: unknown, after: unknown, path: Path): Difference[] {
  if (isDeepStrictEqual(before, after)) return [];
  const [old, next] = isListedByKey(path) ? [before ?? {}, after ?? {}] : [before, after];
  if (isMap(old) && isMap(next)) {
    const names = [...new Set([...Object.keys(old), ...Object.keys(next)])];
    return names
      .filter((name) => !(isListedByKey(path) && bookkeeping.has(name)))
      .flatMap((name) => diffValues(old[name] ?? undefined, next[name] ?? undefined, [...path, name]));
  }
  const [oldList, nextList] = [before ?? [], after ?? []];
  if (!Array.isArray(oldList) || !Array.isArray(nextList)) return [{ path, before, after }];
  const differences = diffLists(oldList, nextList, path);
  return differences.map((found) => (found.path === path ? { path, before, after } : found));
}

function meaningOf({ apiVersion, kind, status, metadata, ...rest }: KubeObject): JsonMap {
  const { labels, annotations, finalizers, ownerReferences } = metadata;
  return { metadata: { labels, annotations, finalizers, ownerReferences }, ...rest };
}

/** The fields in which two versions of an object differ, leaving out its status and the server's own metadata. */
export function diffObjects(before: KubeObject, after: KubeObject): Difference[] {
  return diffValues(meaningOf(before), meaningOf(after), []);
}
