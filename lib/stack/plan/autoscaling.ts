import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { cloneJson } from "@/lib/kube/json";
import { traitsOf } from "@/lib/kube/kinds";
import { groupOf, type KubeObject, type ManagedFieldsEntry, type ObjectType } from "@/lib/kube/object";
import { numberAt, removeAt, setAt, textAt } from "@/lib/kube/path";
import { has, type Member } from "@/lib/stack/fields/field-set";
import { entriesOf, isByHand, isOurEntry } from "@/lib/stack/fields/managers";

const AUTOSCALER = { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler" };
const SCALED_OBJECT = { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject" };
export const REPLICAS = ["spec", "replicas"];
const REPLICAS_MEMBER = ["f:spec", "f:replicas"];

/** Whether an autoscaler has the say over a live workload's replicas. */
export type AutoscaledCheck = (live: KubeObject) => Promise<boolean>;

export function isReplicas(member: Member): boolean {
  return member.join() === REPLICAS_MEMBER.join();
}

function ownersOfReplicas(live: KubeObject): ManagedFieldsEntry[] {
  return entriesOf(live).filter(({ fieldsV1 }) => has(fieldsV1, REPLICAS_MEMBER));
}

/** `kubectl scale --replicas=0` leaves the field without an owner, so only a controller's entry rules a person out. */
export function isScaledByController(live: KubeObject): boolean {
  return ownersOfReplicas(live).some((entry) => !isOurEntry(entry) && !isByHand(entry));
}

/** A HorizontalPodAutoscaler leaves a workload at zero alone. KEDA takes one there and back. */
function scalesFromZero(autoscaler: KubeObject): boolean {
  const isKeda = ({ apiVersion }: ObjectType): boolean => /(^|\.)keda\.sh$/.test(groupOf(apiVersion));
  const makers = autoscaler.metadata.ownerReferences ?? [];
  return [autoscaler, ...makers].some(isKeda) || numberAt(autoscaler, ["spec", "minReplicas"]) === 0;
}

function scales(autoscaler: KubeObject, live: KubeObject): boolean {
  return (
    autoscaler.metadata.namespace === live.metadata.namespace &&
    textAt(autoscaler, ["spec", "scaleTargetRef", "name"]) === live.metadata.name &&
    (textAt(autoscaler, ["spec", "scaleTargetRef", "kind"]) ?? "Deployment") === live.kind &&
    (numberAt(live, REPLICAS) !== 0 || scalesFromZero(autoscaler))
  );
}

/** Looks among the `desired` objects, and then among the live ones that they do not take the place of. */
export function autoscaledCheck(
  cluster: Cluster,
  desired: KubeObject[] = [],
  isSuperseded: (autoscaler: KubeObject) => boolean = () => false,
): AutoscaledCheck {
  const written = desired.filter((object) => textAt(object, ["spec", "scaleTargetRef", "name"]));
  const lists = new Map<string | undefined, Promise<KubeObject[]>>();
  const list = async (namespace: string | undefined): Promise<KubeObject[]> => {
    const found = await Promise.all(
      [AUTOSCALER, SCALED_OBJECT].map((type) => cluster.list(type, { namespace }).catch(unless(403, 404))),
    );
    const all = found.flatMap((items) => items ?? []);
    // KEDA's own HorizontalPodAutoscaler goes with its ScaledObject.
    const going = new Set(all.filter(isSuperseded).map(({ metadata }) => metadata.uid));
    return all.filter(
      ({ metadata }) => ![metadata, ...(metadata.ownerReferences ?? [])].some(({ uid }) => going.has(uid)),
    );
  };
  return async (live) => {
    if (written.some((autoscaler) => scales(autoscaler, live))) return true;
    const { namespace } = live.metadata;
    const autoscalers = lists.get(namespace) ?? list(namespace);
    lists.set(namespace, autoscalers);
    return (await autoscalers).some((autoscaler) => scales(autoscaler, live));
  };
}

/** How many pods a manifest asks for, if its kind has replicas. */
export function wantedReplicas(body: KubeObject): number | undefined {
  return numberAt(body, REPLICAS) ?? traitsOf(body).defaultReplicas;
}

function withReplicas(body: KubeObject, replicas: number | undefined): KubeObject {
  const object = cloneJson(body);
  if (replicas === undefined) removeAt(object, REPLICAS);
  else setAt(object, REPLICAS, replicas);
  return object;
}

/** The body to apply, so that an autoscaler's replicas stay and those that a person set go. */
export async function settleReplicas(
  body: KubeObject,
  live: KubeObject,
  isAutoscaled: AutoscaledCheck,
): Promise<{ body: KubeObject; autoscaled: boolean }> {
  const current = numberAt(live, REPLICAS);
  const written = numberAt(body, REPLICAS);
  const wanted = wantedReplicas(body);
  const owners = ownersOfReplicas(live);
  const isDefault = current === wanted && owners.length === 0;
  if (current === undefined || current === written || isDefault) return { body, autoscaled: false };
  if (await isAutoscaled(live)) {
    // Leaving the field out would reset it while we are its only owner, so then the live number is sent.
    const isOursAlone = owners.length > 0 && owners.every(isOurEntry);
    return { body: withReplicas(body, isOursAlone ? current : undefined), autoscaled: true };
  }
  // An apply that leaves the field out would not change it, so the default is spelt out.
  const spellsOut = written === undefined && wanted !== undefined && !isScaledByController(live);
  return { body: spellsOut ? withReplicas(body, wanted) : body, autoscaled: false };
}
