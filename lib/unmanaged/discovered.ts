import { podTemplatePath } from "@/lib/kube/kinds";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, numberAt, textAt } from "@/lib/kube/path";
import { imagesIn } from "@/lib/kube/pod-spec";
import { podsWanted, requestedBy } from "@/lib/kube/requests";
import { routeAddress } from "@/lib/kube/routes";
import { NO_RESOURCES } from "@/lib/model/amounts";
import type { ObjectRef } from "@/lib/model/plan";
import type { Resources } from "@/lib/model/resources";
import { entriesOf, isByHand } from "@/lib/stack/fields/managers";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { claimsSpec } from "@/lib/stack/plan/claims";
import { managerOf } from "@/lib/stack/plan/managed-by";
import { isDerived, reasonToSpare } from "./guards";

/** The fields that are kept in memory of an object that has no record. Times are milliseconds since the epoch. */
export interface DiscoveredObject extends ObjectRef {
  uid: string;
  labels: Record<string, string>;
  createdAt: number;
  deployedAt: number;
  deletedAt?: number;
  derived: boolean;
  /** A teardown would leave it, as it does a managed environment's object. */
  spared: boolean;
  /** The tool that made it. */
  maker: string;
  requested: Resources;
  /** Of a workload or a pod. `since` is when it last became well or unwell. */
  pods?: { ready: number; desired: number; images: string[]; since: number; failure?: string };
  claims?: InventoryEntry["claims"];
  url?: string;
}

const timeOf = (text: unknown): number => Date.parse(String(text)) || 0;

/** A Lease and the like are written all the time, so only what a deploy writes counts. */
function deployedAt(object: KubeObject): number {
  const deployed = /^(Deployment|StatefulSet|DaemonSet|CronJob|Service|Ingress|ConfigMap|Secret)$/.test(object.kind);
  const writes = deployed ? entriesOf(object).filter((entry) => isByHand(entry) && !entry.subresource) : [];
  return Math.max(timeOf(object.metadata.creationTimestamp), ...writes.map(({ time }) => timeOf(time)));
}

/** Changes when somebody deploys the object again, and not when a controller reports on it. */
export function fingerprint(object: KubeObject): string {
  return [object.metadata.uid, object.metadata.generation, deployedAt(object)].join();
}

function failureOf(object: KubeObject): string | undefined {
  const containers = ["initContainerStatuses", "containerStatuses"].flatMap((key) => itemsAt(object, ["status", key]));
  const waiting = containers.map((status) => textAt(status, ["state", "waiting", "reason"]) ?? "");
  const reasons = itemsAt(object, ["status", "conditions"]).map(({ reason }) => String(reason));
  return [...waiting, ...reasons].find((reason) => /BackOff$|^Err|Error$|^Invalid|DeadlineExceeded$/.test(reason));
}

function podsOf(object: KubeObject): DiscoveredObject["pods"] {
  if (!podTemplatePath(object)) return undefined;
  const health = itemsAt(object, ["status", "conditions"]).find(({ type }) => type === "Available" || type === "Ready");
  const counted = ["readyReplicas", "numberReady", "ready"].map((field) => numberAt(object, ["status", field]));
  return {
    ready: object.kind === "Pod" ? Number(health?.status === "True") : (counted.find(Boolean) ?? 0),
    desired: podsWanted(object),
    images: imagesIn(object),
    since: Math.max(timeOf(health?.lastTransitionTime), deployedAt(object)),
    failure: failureOf(object),
  };
}

export function toDiscovered(object: KubeObject): DiscoveredObject {
  const { uid = "", labels = {}, creationTimestamp, deletionTimestamp, ownerReferences = [] } = object.metadata;
  const derived = isDerived(object);
  // The requests of a pod or a ReplicaSet are counted with its workload.
  const counted = ownerReferences.some(({ kind }) => /^(Deployment|ReplicaSet|StatefulSet|DaemonSet|Job)$/.test(kind));
  return {
    ...refOf(object),
    uid,
    labels,
    createdAt: timeOf(creationTimestamp),
    deployedAt: deployedAt(object),
    deletedAt: deletionTimestamp ? timeOf(deletionTimestamp) : undefined,
    derived,
    spared: reasonToSpare(object) !== undefined,
    maker: derived ? "" : managerOf(object).name.replace(/ (release|application|Kustomization|HelmRelease) ".*/, ""),
    requested: counted && object.kind !== "PersistentVolumeClaim" ? NO_RESOURCES : requestedBy(object),
    pods: podsOf(object),
    claims: claimsSpec(object),
    url: routeAddress(object),
  };
}
