import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import type { KubeObject } from "@/lib/kube/object";
import { numberAt, removeAt, setAt, textAt } from "@/lib/kube/path";
import { has, type Member } from "@/lib/stack/fields/field-set";
import { entriesOf, isOurEntry } from "@/lib/stack/fields/managers";
import { isOurs, type Stack } from "@/lib/stack/stack";

const AUTOSCALER = { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler" };
const REPLICAS = ["spec", "replicas"];
const REPLICAS_MEMBER = ["f:spec", "f:replicas"];

export function isReplicas(member: Member): boolean {
  return member.join() === REPLICAS_MEMBER.join();
}

function scales(autoscaler: KubeObject, { kind, metadata }: KubeObject): boolean {
  return (
    autoscaler.metadata.namespace === metadata.namespace &&
    textAt(autoscaler, ["spec", "scaleTargetRef", "name"]) === metadata.name &&
    (textAt(autoscaler, ["spec", "scaleTargetRef", "kind"]) ?? "Deployment") === kind
  );
}

/** Whether an autoscaler, in the manifests or somebody else's, sets an object's replicas. */
export function autoscaledCheck(
  cluster: Cluster,
  stack: Stack,
  objects: KubeObject[],
): (object: KubeObject) => Promise<boolean> {
  const desired = objects.filter((object) => textAt(object, ["spec", "scaleTargetRef", "name"]));
  const lists = new Map<string | undefined, Promise<KubeObject[] | undefined>>();
  return async (object) => {
    if (desired.some((autoscaler) => scales(autoscaler, object))) return true;
    const { namespace } = object.metadata;
    if (!lists.has(namespace)) lists.set(namespace, cluster.list(AUTOSCALER, { namespace }).catch(unless(403, 404)));
    const live = (await lists.get(namespace)) ?? [];
    return live.some((autoscaler) => !isOurs(stack, autoscaler) && scales(autoscaler, object));
  };
}

/** An autoscaler leaves a workload at zero alone, so there the manifest decides. A number that nobody set is the default. */
export function mayBeAutoscaled(body: KubeObject, live: KubeObject): boolean {
  const [replicas, written] = [live, body].map((object) => numberAt(object, REPLICAS));
  if (!replicas || replicas === written) return false;
  return (
    written !== undefined || replicas > 1 || entriesOf(live).some(({ fieldsV1 }) => has(fieldsV1, REPLICAS_MEMBER))
  );
}

/** Leaving the field out would reset it to 1 while we are its only owner, so then the live number is sent. */
export function withLiveReplicas(body: KubeObject, live: KubeObject): KubeObject {
  const object = structuredClone(body);
  const shared = entriesOf(live).some((entry) => !isOurEntry(entry) && has(entry.fieldsV1, REPLICAS_MEMBER));
  if (shared) removeAt(object, REPLICAS);
  else setAt(object, REPLICAS, numberAt(live, REPLICAS));
  return object;
}
