import { isMap, type JsonMap } from "@/lib/kube/object";
import { indexOfItem } from "@/lib/kube/path";
import { childKeys, childOf, ownsItself, segmentOf, type FieldSet } from "./field-set";

/** Who owns the fields below one node: we, or somebody whose fields stay. */
interface Owners {
  ours: FieldSet | undefined;
  theirs: FieldSet | undefined;
}

function below({ ours, theirs }: Owners, key: string): Owners {
  return { ours: childOf(ours, key), theirs: childOf(theirs, key) };
}

function convergeMap(live: JsonMap, desired: JsonMap | undefined, owners: Owners): JsonMap {
  const names = new Set([...Object.keys(live), ...Object.keys(desired ?? {})]);
  const entries = [...names].map((name) => [name, converge(live[name], desired?.[name], below(owners, `f:${name}`))]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as JsonMap;
}

function convergeList(live: unknown[], desired: unknown[], owners: Owners, keys: string[]): unknown[] {
  const locate = (list: unknown[], key: string): number => {
    const segment = segmentOf(key);
    if (typeof segment === "object") return indexOfItem(list, segment);
    return list.findIndex((item) => JSON.stringify(item) === segment);
  };
  const keyAt = new Map(keys.map((key) => [locate(live, key), key]));
  const merged = [...desired];
  const others: [position: number, item: unknown][] = [];
  live.forEach((item, position) => {
    const key =
      keyAt.get(position) ?? (isMap(item) ? `k:${JSON.stringify({ name: item.name })}` : `v:${JSON.stringify(item)}`);
    const index = locate(desired, key);
    const result = converge(item, desired[index], below(owners, key));
    if (index >= 0) merged[index] = result;
    else if (result !== undefined) others.push([position, result]);
  });
  for (const [position, item] of others) merged.splice(position, 0, item);
  return merged;
}

/**
 * What a server-side apply would make of a live value if we owned `owners.ours`: the desired fields set, and ours that
 * are no longer desired removed. A dry run cannot show this, because it cannot be told to assume other owners.
 */
export function converge(live: unknown, desired: unknown, owners: Owners): unknown {
  const { ours, theirs } = owners;
  if (live === undefined) return desired;
  if (desired === undefined && !ours) return live;
  if (desired === undefined && ours && !theirs && ownsItself(ours)) return undefined;

  const keys = [...new Set([...childKeys(ours), ...childKeys(theirs)])];
  // An owned node without children is atomic: it is replaced whole.
  if ((ours || theirs) && keys.length === 0) return desired ?? live;
  if (isMap(live) && (desired === undefined || isMap(desired))) {
    const result = convergeMap(live, desired, owners);
    const emptied = desired === undefined && !theirs && childKeys(ours).every((key) => !(key.slice(2) in result));
    return emptied ? undefined : result;
  }
  if (Array.isArray(live) && keys.length > 0 && (desired === undefined || Array.isArray(desired))) {
    return convergeList(live, desired ?? [], owners, keys);
  }
  return desired ?? live;
}
