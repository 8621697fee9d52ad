import { groupKind, labelOf } from "@/lib/kube/object";
import { itemsAt, removeAt, valueAt, type Path } from "@/lib/kube/path";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { isPatch } from "@/lib/stack/stack";

/** Drops fixed node ports in place, since only one environment could have each. */
export function dropNodePorts(manifest: Manifest): Problem[] {
  const { object } = manifest;
  if (groupKind(object) !== "Service" || isPatch(object)) return [];
  const ports = itemsAt(object, ["spec", "ports"]).map((_, index): Path => ["spec", "ports", index, "nodePort"]);
  return [...ports, ["spec", "healthCheckNodePort"]].flatMap((path) => {
    const port = valueAt(object, path);
    if (!port) return [];
    removeAt(object, path);
    return problemAt(manifest, path, {
      code: "node-port-dropped",
      message: `${labelOf(object)} asks for nodePort ${String(port)}, which only one environment could have. The cluster picks one instead.`,
      fix: "Remove the nodePort, and reach the Service through an Ingress or the port that it is given.",
    });
  });
}
