import { podTemplatePath } from "@/lib/kube/kinds";
import { labelKeys } from "@/lib/kube/labels";
import { labelOf, type JsonMap, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import { containersOf } from "@/lib/kube/pod-spec";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import { didYouMean } from "@/lib/manifests/suggest";
import type { Problem } from "@/lib/model/problem";
import { isPatch } from "@/lib/stack/stack";
import { isOperatorsName, ignoreClusterError, type WarningContext, type WarningRule } from "./context";

interface Workload {
  object: KubeObject;
  labels: JsonMap;
}

type Selector = [key: string, value: unknown][];

/** Labels that a pod has and its template does not. */
const addedLater =
  /^(statefulset\.kubernetes\.io\/pod-name|apps\.kubernetes\.io\/pod-index|(batch\.kubernetes\.io\/)?job-name|controller-revision-hash|(rollouts-)?pod-template-hash)$/;

const written = (labels: Selector): string => labels.map(([key, value]) => `${key}=${String(value)}`).join(",");

function workloadsOf(context: WarningContext): Workload[] {
  return context.manifests.flatMap(({ object }) => {
    const template = podTemplatePath(object);
    return template ? [{ object, labels: mapAt(object, [...template, "metadata", "labels"]) ?? {} }] : [];
  });
}

/** Somebody else's pods count, and ours that this deploy neither changes nor deletes. True if it cannot be told. */
async function selectsLivePods(
  context: WarningContext,
  service: KubeObject,
  selector: Selector,
  workloads: Workload[],
): Promise<boolean> {
  const { cluster, target } = context;
  const path = `/api/v1/namespaces/${encodeURIComponent(context.namespaceOf(service))}/pods`;
  const query = { labelSelector: written(selector), limit: 50 };
  const accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
  const list = await context.limit(() =>
    cluster.request<{ items: KubeObject[] | null }>({ path, query, accept }).catch(ignoreClusterError),
  );
  if (!list) return true;
  const going = [...workloads.map(({ object }) => object.metadata.name), ...target.pruned.map(({ name }) => name)];
  return (list.items ?? []).some(
    ({ metadata }) =>
      !metadata.deletionTimestamp &&
      (metadata.labels?.[labelKeys.environment] !== target.environment ||
        !going.some((name) => `${metadata.name}-`.startsWith(`${name}-`))),
  );
}

function selectsNothing(manifest: Manifest, selector: Selector, workloads: Workload[]): Problem {
  const closeness = ({ object, labels }: Workload): number =>
    selector.filter(([key, value]) => labels[key] === value).length +
    (object.metadata.name === manifest.object.metadata.name ? 1.5 : 0);
  const nearest = workloads.toSorted((a, b) => closeness(b) - closeness(a)).slice(0, 3);
  return problemAt(manifest, ["spec", "selector"], {
    code: "service-selects-nothing",
    message: `The selector ${written(selector)} matches no pod, so nothing will answer at this Service.`,
    evidence: nearest.map(({ object, labels }) => {
      const own = Object.entries(labels).filter(([key]) => key !== labelKeys.environment);
      return `The pods of ${labelOf(object)} have ${written(own) || "no labels"}.`;
    }),
    fix: "Make spec.selector match the labels of a workload's pod template.",
  });
}

/** A port's number need not be declared, but a name must be. */
function unknownPorts(manifest: Manifest, selected: Workload[]): Problem[] {
  if (selected.some(({ object }) => isPatch(object))) return [];
  const containers = selected.flatMap(({ object }) => containersOf(object));
  const names = containers
    .flatMap(({ spec }) => itemsAt(spec, ["ports"]))
    .flatMap((port) => textAt(port, ["name"]) ?? []);
  // A mesh's sidecar, which has ports of its own, is added later.
  const ofSidecar = /envoy|istio|linkerd/;
  return itemsAt(manifest.object, ["spec", "ports"]).flatMap(({ targetPort }, index) => {
    const isName = typeof targetPort === "string" && /[a-z]/i.test(targetPort);
    if (!isName || names.includes(targetPort) || ofSidecar.test(targetPort)) return [];
    return problemAt(manifest, ["spec", "ports", index, "targetPort"], {
      code: "missing-port",
      message:
        `The pods that this Service selects have no port named ${targetPort}. ${didYouMean(targetPort, names)}`.trimEnd(),
      fix: "Give a container's port that name, or write the port's number here.",
    });
  });
}

async function check(context: WarningContext, manifest: Manifest, all: Workload[]): Promise<Problem[]> {
  const service = manifest.object;
  const selector: Selector = Object.entries(mapAt(service, ["spec", "selector"]) ?? {});
  if (selector.length === 0 || isPatch(service) || textAt(service, ["spec", "type"]) === "ExternalName") return [];
  const workloads = all.filter(({ object }) => context.namespaceOf(object) === context.namespaceOf(service));
  const own = selector.filter(
    ([key, value]) => !addedLater.test(key) && !(key === labelKeys.environment && value === context.target.environment),
  );
  const selected = workloads.filter(({ labels }) => own.every(([key, value]) => labels[key] === value));
  if (selected.length > 0) return unknownPorts(manifest, selected);
  if (selector.some(([, value]) => isOperatorsName(context, String(value), service))) return [];
  return (await selectsLivePods(context, service, selector, workloads))
    ? []
    : [selectsNothing(manifest, selector, workloads)];
}

/** A Service whose selector or named target port finds nothing. */
export const idleServices: WarningRule = async (context) => {
  const workloads = workloadsOf(context);
  return (await Promise.all(context.ofKind("Service").map((manifest) => check(context, manifest, workloads)))).flat();
};
