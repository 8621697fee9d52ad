import { podTemplatePath } from "@/lib/kube/kinds";
import { mapAt, removeAt, valueAt, type Path } from "@/lib/kube/path";
import type { FieldType } from "@/lib/kube/schema";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Findings } from "@/lib/model/problem";
import { typeComplaint } from "./mistyped";

/** Blocks on a field of the wrong type and removes it, so that the object's other faults can still be found. */
function requireType(manifest: Manifest, path: Path, type: FieldType, findings: Findings): void {
  const value = valueAt(manifest.object, path);
  const complaint = value === undefined ? undefined : typeComplaint(path, value, type);
  if (!complaint) return;
  findings.blockers.push(problemAt(manifest, path, complaint));
  removeAt(manifest.object, path);
}

export function requireTexts(manifest: Manifest, path: Path, findings: Findings): void {
  requireType(manifest, path, "map", findings);
  for (const key of Object.keys(mapAt(manifest.object, path) ?? {}))
    requireType(manifest, [...path, key], "text", findings);
}

/** Offshoot reads these fields and writes into them before the cluster has checked anything. */
export function checkMetadata(manifest: Manifest, findings: Findings): void {
  requireType(manifest, ["metadata", "namespace"], "text", findings);
  requireType(manifest, ["metadata", "finalizers"], "list", findings);
  requireType(manifest, ["metadata", "ownerReferences"], "list", findings);
  const template = podTemplatePath(manifest.object);
  for (const holder of template?.length ? [[], template] : [[]]) {
    requireType(manifest, [...holder, "metadata"], "map", findings);
    requireTexts(manifest, [...holder, "metadata", "labels"], findings);
    requireTexts(manifest, [...holder, "metadata", "annotations"], findings);
  }
}
