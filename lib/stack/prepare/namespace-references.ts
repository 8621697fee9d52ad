import { labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, mapAt, textAt, type Path } from "@/lib/kube/path";
import { findTexts } from "@/lib/kube/texts";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import type { Move } from "./service-addresses";

/** The kind that a reference means when it names none, by the field that it is in. */
const impliedKinds: [RegExp, string][] = [
  [/^(services?|serviceRef|backendRefs?|backend)$/, "Service"],
  [/^parentRefs?$/, "Gateway"],
  [/^middlewares$/, "Middleware"],
  [/secret|^certificateRefs$/i, "Secret"],
  [/configMap/i, "ConfigMap"],
  [/serviceAccount/i, "ServiceAccount"],
];

function isMoved(object: KubeObject, at: Path, moved: ReadonlySet<string>, { services }: Move): boolean {
  const reference = mapAt(object, at);
  const field = at.findLast((segment) => typeof segment === "string") ?? "";
  const kind = textAt(reference, ["kind"]) ?? impliedKinds.find(([key]) => key.test(field))?.[1];
  const name = textAt(reference, ["name"]) ?? "";
  return moved.has(`${kind}/${name}`) || (kind === "Service" && services.has(name));
}

/**
 * Points each `{name, namespace}` that means a moved object, such as a route's backend, at its new namespace, in place.
 * `moved` holds `Kind/name`. Warns of any other field or variable that is about namespaces and names the old one.
 */
export function moveReferences(manifest: Manifest, moved: ReadonlySet<string>, move: Move): Problem[] {
  const { object } = manifest;
  const { from, to } = move;
  return findTexts(object, (text) => text === from).flatMap(({ path, replace }) => {
    if (path[0] === "metadata" || object.kind === "Secret" || !/namespace/i.test(formatPath(path))) return [];
    if (path.at(-1) === "namespace" && isMoved(object, path.slice(0, -1), moved, move)) {
      replace(to);
      return [];
    }
    return problemAt(manifest, path, {
      code: "address-not-moved",
      message: `${formatPath(path)} in ${labelOf(object)} still names the namespace ${from}.`,
      fix: "If it means the environment's own, write ${NAMESPACE}.",
    });
  });
}
