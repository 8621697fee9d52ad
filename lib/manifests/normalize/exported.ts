import { LAST_APPLIED } from "@/lib/kube/labels";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, itemsAt, mapAt, removeAt, textAt, valueAt, type Path } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { problem, type Findings } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { neverWritten, ofTheOriginal } from "./server-fields";

/** Whether it was read from a cluster, also if somebody has tidied it a little since. */
function isExported(object: KubeObject): boolean {
  const stamped = ["uid", "resourceVersion", "creationTimestamp", "selfLink", "managedFields"];
  return (
    stamped.some((field) => valueAt(object, ["metadata", field])) ||
    textAt(object, ["metadata", "annotations", LAST_APPLIED]) !== undefined
  );
}

/** Kinds that are of no use without the controller that made them. */
const children = new Set(["Pod", "ReplicaSet.apps", "ControllerRevision.apps", "EndpointSlice.discovery.k8s.io"]);
const reports = new Set(["Event", "Event.events.k8s.io", "PodMetrics.metrics.k8s.io"]);

type Present = ReadonlyMap<string, KubeObject>;

/** Exported objects that the cluster or a controller makes anew, or that only record something. */
const controllerMadeRules: ((object: KubeObject, present: Present) => boolean)[] = [
  (object, present) =>
    itemsAt(object, ["metadata", "ownerReferences"]).some(
      ({ controller, kind, name }) =>
        controller === true && (children.has(groupKind(object)) || present.has(`${kind}/${name}`)),
    ),
  (object) => reports.has(groupKind(object)),
  (object) =>
    object.kind === "ConfigMap" &&
    ["kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert"].includes(object.metadata.name),
  (object) => object.kind === "Secret" && object.type === "helm.sh/release.v1",
  ({ kind, metadata }) =>
    ["Service", "Endpoints", "EndpointSlice"].includes(kind) &&
    metadata.name === "kubernetes" &&
    metadata.namespace === "default",
  ({ kind, metadata }, present) =>
    kind === "Endpoints" &&
    (metadata.labels?.["endpoints.kubernetes.io/managed-by"] !== undefined ||
      mapAt(present.get(`Service/${metadata.name}`), ["spec", "selector"]) !== undefined),
];

/** Such as the `status: {loadBalancer: {}}` that generators write. */
function saysNothing(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).every(saysNothing) : !value;
}

/** Removes fields, and returns those that were not empty. */
function remove(object: KubeObject, paths: Path[]): string[] {
  return paths.flatMap((path) => {
    const value = valueAt(object, path);
    if (value === undefined) return [];
    removeAt(object, path);
    const parent = path.slice(0, -1);
    const emptied = parent.length > 0 && Object.keys(valueAt(object, parent) ?? {}).length === 0;
    if (emptied && parent.at(-1) !== "spec") removeAt(object, parent);
    return saysNothing(value) ? [] : [formatPath(path)];
  });
}

function byFile<T extends Manifest>(items: Iterable<T>): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(item.file);
    if (group) group.push(item);
    else groups.set(item.file, [item]);
  }
  return [...groups.values()];
}

const MAX_EVIDENCE = 50;

/** Makes the output of `kubectl get` fit to deploy as a copy, with one warning a file for all that is left out. */
export function cleanExports<T extends Manifest>(manifests: readonly T[], findings: Findings): T[] {
  const present = new Map(manifests.map(({ object }) => [labelOf(object), object]));
  const skipped = new Set(
    manifests.filter(({ object }) => isExported(object) && controllerMadeRules.some((rule) => rule(object, present))),
  );
  const kept = manifests.filter((manifest) => !skipped.has(manifest));
  const cleaned = kept.flatMap((manifest) => {
    const { object } = manifest;
    const exported = isExported(object);
    const fields = [
      ...remove(object, neverWritten(object)),
      ...(exported ? remove(object, ofTheOriginal(object)) : []),
    ];
    return fields.length > 0 ? [{ ...manifest, fields }] : [];
  });

  const warn = ({ file, lineOf }: Manifest, code: string, message: string, evidence: string[]): void => {
    const fix = "Nothing needs doing. Remove them from the file to end this warning.";
    findings.warnings.push(
      problem({ code, message, fix, file, line: lineOf([]), evidence: evidence.slice(0, MAX_EVIDENCE) }),
    );
  };
  for (const group of byFile(skipped)) {
    const names = group.map(({ object }) => labelOf(object));
    const message = `Objects that the cluster or a controller made are left out: ${enumerate(names)}.`;
    warn(group[0], "skipped-object", message, names.length > 6 ? names : []);
  }
  for (const group of byFile(cleaned)) {
    const names = group.map(({ object }) => labelOf(object));
    const message = `Fields that a cluster sets, as in the output of \`kubectl get\`, are left out of ${enumerate(names, 4)}.`;
    const evidence = group.map(({ object, fields }) => `${labelOf(object)}: ${fields.join(", ")}`);
    warn(group[0], "server-fields", message, evidence);
  }
  return kept;
}
