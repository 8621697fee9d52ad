import { isMap, type JsonMap } from "@/lib/kube/object";
import { valueAt, type Path } from "@/lib/kube/path";

// These run over every object of every plan, so they make a path only for what they find.

export interface FieldMatch<Value = unknown> {
  path: Path;
  value: Value;
}

/** The patterns are all written in the rules, so there are few. */
const parsed = new Map<string, string[]>();

/** The values at a path such as `spec.rules.*.host`, where `*` is each item of a list. */
export function valuesAt(root: unknown, pattern: string, from: Path = []): FieldMatch[] {
  const keys = parsed.get(pattern) ?? pattern.split(".");
  parsed.set(pattern, keys);
  const found: FieldMatch[] = [];
  const descend = (value: unknown, taken: Path): void => {
    const key = keys[taken.length];
    if (value === undefined || value === null) return;
    if (key === undefined) found.push({ path: [...from, ...taken], value });
    else if (key === "*" && Array.isArray(value)) value.forEach((item, index) => descend(item, [...taken, index]));
    else if (isMap(value) && key in value) descend(value[key], [...taken, key]);
  };
  descend(valueAt(root, from), []);
  return found;
}

export function textsAt(root: unknown, pattern: string, from?: Path): FieldMatch<string>[] {
  return valuesAt(root, pattern, from).flatMap(({ path, value }) =>
    value === "" ? [] : { path, value: String(value) },
  );
}

/** Every map inside a value that passes the test, however deep. */
export function mapsWhere(root: object, passes: (map: JsonMap, path: Path) => boolean): FieldMatch<JsonMap>[] {
  const found: FieldMatch<JsonMap>[] = [];
  const path: (string | number)[] = [];
  const enter = (child: unknown, key: string | number): void => {
    if (typeof child !== "object" || child === null) return;
    path.push(key);
    visit(child);
    path.pop();
  };
  const visit = (value: object): void => {
    if (Array.isArray(value)) return value.forEach(enter);
    if (!isMap(value)) return;
    if (passes(value, path)) found.push({ path: [...path], value });
    for (const key in value) enter(value[key], key);
  };
  visit(root);
  return found;
}
