import { isMap, type JsonMap } from "@/lib/kube/object";
import { valueAt, type Path } from "@/lib/kube/path";

export interface Found<Value = unknown> {
  path: Path;
  value: Value;
}

/** The values at a path such as `spec.rules.*.host`, where `*` is each item of a list. */
export function valuesAt(root: unknown, pattern: string, from: Path = []): Found[] {
  let found: Found[] = [{ path: from, value: valueAt(root, from) }];
  for (const key of pattern.split(".")) {
    found = found.flatMap(({ path, value }): Found[] => {
      if (key === "*")
        return Array.isArray(value) ? value.map((item, at) => ({ path: [...path, at], value: item })) : [];
      return isMap(value) ? [{ path: [...path, key], value: value[key] }] : [];
    });
  }
  return found.filter(({ value }) => value !== undefined && value !== null);
}

export function textsAt(root: unknown, pattern: string, from?: Path): Found<string>[] {
  return valuesAt(root, pattern, from).flatMap(({ path, value }) =>
    value === "" ? [] : { path, value: String(value) },
  );
}

/** Every map inside a value that passes the test, however deep. */
export function mapsWhere(root: unknown, passes: (map: JsonMap, path: Path) => boolean): Found<JsonMap>[] {
  const found: Found<JsonMap>[] = [];
  const path: (string | number)[] = [];
  const visit = (value: unknown): void => {
    if (typeof value !== "object" || value === null) return;
    if (isMap(value) && passes(value, path)) found.push({ path: [...path], value });
    for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      path.push(key);
      visit(child);
      path.pop();
    }
  };
  visit(root);
  return found;
}
