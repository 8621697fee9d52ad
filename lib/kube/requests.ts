import { NO_RESOURCES, sumResources } from "@/lib/model/amounts";
import type { Resources } from "@/lib/model/resources";
import { podTemplatePath } from "./kinds";
import type { JsonMap, KubeObject } from "./object";
import { itemsAt, mapAt, numberAt, textAt, valueAt } from "./path";

const decimal: Record<string, number> = { n: -3, u: -2, m: -1, "": 0, k: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** A Kubernetes quantity, such as `250m`, `1Gi` or `1e3`. Anything else is 0. */
export function parseQuantity(quantity: unknown): number {
  const parts = /^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]?))$/.exec(
    String(quantity).trim(),
  );
  const [, amount = "0", binary, suffix = ""] = parts ?? [];
  const value = Number(amount) * (binary ? 1024 ** ("KMGTPE".indexOf(binary) + 1) : 1000 ** (decimal[suffix] ?? 0));
  return Number.isFinite(value) ? value : 0;
}

/** A limit stands in for a request that is left out, as it does in Kubernetes. */
function requestOf(holder: JsonMap | undefined, resource: string): number {
  const at = (list: string): unknown => valueAt(holder, ["resources", list, resource]);
  return parseQuantity(at("requests") ?? at("limits"));
}

/** The containers and sidecars together, or an init container with the sidecars before it if that needs more. */
function containersRequest(spec: JsonMap | undefined, resource: string): number {
  let sidecars = 0;
  let peak = 0;
  for (const container of itemsAt(spec, ["initContainers"])) {
    peak = Math.max(peak, sidecars + requestOf(container, resource));
    if (container.restartPolicy === "Always") sidecars += requestOf(container, resource);
  }
  const running = itemsAt(spec, ["containers"]).reduce((sum, each) => sum + requestOf(each, resource), sidecars);
  return Math.max(peak, running);
}

/** As the scheduler and a quota count. The pod's own limit stands in only if no container requests the resource. */
function podRequest(spec: JsonMap | undefined, resource: string): number {
  const own = valueAt(spec, ["resources", "requests", resource]);
  const request =
    own === undefined ? containersRequest(spec, resource) || requestOf(spec, resource) : parseQuantity(own);
  return request + parseQuantity(valueAt(spec, ["overhead", resource]));
}

/** How many pods an object wants now. */
export function podsWanted(object: KubeObject): number {
  switch (object.kind) {
    case "Pod":
      return /^(Succeeded|Failed)$/.test(textAt(object, ["status", "phase"]) ?? "") ? 0 : 1;
    case "DaemonSet":
      return numberAt(object, ["status", "desiredNumberScheduled"]) ?? 0;
    case "Job":
      return numberAt(object, ["status", "active"]) ?? 0;
    case "CronJob":
      return 0;
    default:
      return numberAt(object, ["spec", "replicas"]) ?? 1;
  }
}

/** The CPU and memory of an object's pods, or the size of a claim. */
export function requestedBy(object: KubeObject): Resources {
  if (object.kind === "PersistentVolumeClaim") {
    return { ...NO_RESOURCES, storage: Math.round(requestOf(mapAt(object, ["spec"]), "storage")) };
  }
  const template = podTemplatePath(object);
  if (!template) return NO_RESOURCES;
  const total = (resource: string): number =>
    podRequest(mapAt(object, [...template, "spec"]), resource) * podsWanted(object);
  return { cpu: Math.round(total("cpu") * 1000), memory: Math.round(total("memory")), storage: 0 };
}

/**
 * What a managed environment requests: its pods, and the `storage` of its claims. Where that is not known, the claims
 * of StatefulSets are counted from their templates, and once if the set is scaled to zero.
 */
export function requestedByAll(objects: readonly KubeObject[], storage?: number): Resources {
  const made = objects.flatMap((object) =>
    itemsAt(object, ["spec", "volumeClaimTemplates"]).map((template) => ({
      ...NO_RESOURCES,
      storage: Math.round(requestOf(mapAt(template, ["spec"]), "storage")) * Math.max(podsWanted(object), 1),
    })),
  );
  const direct = objects.filter(({ kind }) => kind === "Pod" || kind === "PersistentVolumeClaim");
  const sum = sumResources([...direct.map(requestedBy), ...made]);
  return { ...sum, storage: storage ?? sum.storage };
}
