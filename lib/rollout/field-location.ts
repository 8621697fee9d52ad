import { podTemplatePath } from "@/lib/kube/kinds";
import type { KubeObject } from "@/lib/kube/object";
import { formatPath, valueAt, type Path } from "@/lib/kube/path";
import { containersOf, referencesOf } from "@/lib/kube/pod-spec";
import type { Problem } from "@/lib/model/problem";
import type { Tracked } from "./tracked";

const ofObject = ["paused", "suspend", "updateStrategy", "activeDeadlineSeconds", "storageClassName", "type"];
const ofPod = ["nodeSelector", "affinity", "tolerations", "securityContext", "volumes"];
const ofContainer = [
  "image",
  "command",
  "resources",
  "securityContext",
  "lifecycle",
  "readinessProbe",
  "livenessProbe",
  "startupProbe",
];

/** The fields of a manifest that a problem may point at. Their lines are stored, since the manifest is not at hand then. */
export function citedFields(object: KubeObject): Path[] {
  const template = podTemplatePath(object);
  return [
    ...ofObject.map((field) => ["spec", field]),
    ...(template ? ofPod.map((field) => [...template, "spec", field]) : []),
    ...containersOf(object).flatMap(({ path }) => [path, ...ofContainer.map((field) => [...path, field])]),
    ...referencesOf(object).map(({ path }) => path),
  ].filter((path) => valueAt(object, path) !== undefined);
}

/** Where a field is written, or else the nearest field around it, or else the object. */
export function cite(tracked: Tracked, path: Path = []): Pick<Problem, "file" | "line" | "field"> {
  const lines = path.map((_, index) => tracked.lines?.[formatPath(path.slice(0, index + 1))]);
  const line = lines.findLast((found) => found !== undefined) ?? tracked.line;
  return { file: tracked.file, line, field: formatPath(path) || undefined };
}
