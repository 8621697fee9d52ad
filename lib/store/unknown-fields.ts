import { isMap } from "@/lib/kube/object";

/** Tells the items of a list apart after a change. One with no id, number or name is known by its whole content. */
function identityOf(item: unknown): string {
  if (!isMap(item)) return "";
  const { id, number, apiVersion, kind, namespace, from, name } = item;
  return JSON.stringify(id ?? number ?? (name === undefined ? item : [apiVersion, kind, namespace, from, name]));
}

/**
 * Gives `changed` with the fields that parsing dropped from `stored` to give `parsed`, at any depth. They go when the
 * object that has them is removed, or replaced by one with another `id`.
 */
export function withUnknownFields(stored: unknown, parsed: unknown, changed: unknown): unknown {
  if (changed === parsed) return stored;
  if (Array.isArray(stored) && Array.isArray(parsed) && Array.isArray(changed)) {
    const positions = new Map<unknown, number>();
    parsed.forEach((item, position) => positions.set(item, position).set(identityOf(item), position));
    return changed.map((item: unknown) => {
      const position = isMap(item) ? (positions.get(item) ?? positions.get(identityOf(item))) : undefined;
      return position === undefined ? item : withUnknownFields(stored[position], parsed[position], item);
    });
  }
  if (!isMap(stored) || !isMap(parsed) || !isMap(changed) || parsed.id !== changed.id) return changed;
  return Object.fromEntries([
    ...Object.entries(stored).filter(([key]) => !Object.hasOwn(parsed, key)),
    ...Object.entries(changed).map(([key, value]) => [
      key,
      Object.hasOwn(parsed, key) ? withUnknownFields(stored[key], parsed[key], value) : value,
    ]),
  ]);
}
