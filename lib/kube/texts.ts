import { groupKind, isMap, type KubeObject, type ObjectType } from "./object";
import type { Path, Segment } from "./path";

/** A text in an object, as an application reads it. */
export interface FoundText {
  /** A list's item is named by its `name`, if it has one. */
  path: Path;
  /** A Secret's `data` and a ConfigMap's `binaryData` are decoded, one character for each byte. */
  text: string;
  /** Writes another text in its place, encoded as this one was. */
  replace(text: string): void;
}

const encodedFields: Record<string, string> = { Secret: "data", ConfigMap: "binaryData" };

/** Every text among an object's values for which `wanted` is true. */
export function findTexts(object: KubeObject, wanted: (text: string) => boolean): FoundText[] {
  const found: FoundText[] = [];
  const encodedField = encodedFields[groupKind(object)];
  const path: Segment[] = [];
  const enter = (parent: object, key: string | number, value: unknown): void => {
    if (typeof value === "string") {
      const isEncoded = path.length === 1 && path[0] === encodedField && /^[A-Za-z0-9+/=\r\n]*$/.test(value);
      const text = isEncoded ? Buffer.from(value, "base64").toString("latin1") : value;
      if (!wanted(text)) return;
      const replace = (next: string): void =>
        void Reflect.set(parent, key, isEncoded ? Buffer.from(next, "latin1").toString("base64") : next);
      found.push({ path: [...path, key], text, replace });
    } else if (typeof value === "object" && value !== null) {
      const name = isMap(value) ? value.name : undefined;
      path.push(typeof key === "number" && typeof name === "string" ? { name } : key);
      visit(value);
      path.pop();
    }
  };
  const visit = (parent: object): void => {
    if (Array.isArray(parent)) parent.forEach((item, index) => enter(parent, index, item));
    else for (const key of Object.keys(parent)) enter(parent, key, Reflect.get(parent, key));
  };
  visit(object);
  return found;
}

const publicFields = new Set<unknown>(["apiVersion", "kind", "type", "immutable"]);

const publicMetadata = new Set<unknown>([
  "name",
  "generateName",
  "namespace",
  "labels",
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "finalizers",
  "ownerReferences",
]);

/** Other annotations may hold anything: several tools keep a copy of the whole object in one. */
const publicAnnotations =
  /^((offshoot\.dev|(meta\.)?helm\.sh|argocd\.argoproj\.io|cert-manager\.io)\/|kubernetes\.io\/service-account\.)/;

/** Whether a path is in a Secret, and outside the few fields that are known to hold nothing secret. */
export function isSecretField(type: ObjectType, [top, field, key]: Path): boolean {
  if (groupKind(type) !== "Secret" || publicFields.has(top)) return false;
  if (top !== "metadata") return true;
  return field === "annotations" ? !publicAnnotations.test(String(key)) : !publicMetadata.has(field);
}
