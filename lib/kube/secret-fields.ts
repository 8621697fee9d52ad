import { groupKind, type ObjectType } from "./object";
import type { Path } from "./path";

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
