import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { inParallel } from "./concurrency";
import { Lister, type Listing } from "./listing";

const CLAIM_IN_USE = "kubernetes.io/pvc-protection";
/** Kubernetes lifts these itself, as soon as what they wait for is gone. */
const transientFinalizers = new Set(["foregroundDeletion", CLAIM_IN_USE, "batch.kubernetes.io/job-tracking"]);
/** The finalizers of Kubernetes' own Service controller, the AWS Load Balancer Controller and GKE. */
const loadBalancer =
  /^(service\.kubernetes\.io\/load-balancer-cleanup$|(service|ingress|group\.ingress|elbv2)\.k8s\.aws\/|gke\.networking\.io\/l4-|networking\.gke\.io\/ingress-finalizer)/;
/** How long a cloud may take to remove a load balancer before that is a problem. */
const LOAD_BALANCER_MS = 5 * 60_000;
/** How long the garbage collector may take to reach a pod, and a kubelet to confirm that one has stopped. */
const POD_MS = 10_000;
/** The namespace controller reports objects that outlast one of its passes as a failure, though its next may find none. */
const ONLY_SLOW = /^[^:]*: (unexpected items still remain in namespace: \S+ for gvr: \S+, Resource=[\w.]+(, |$))+$/;
const SLOW_CONTENT_MS = 60_000;

export interface DeletionHolders {
  /** What keeps objects from going, and needs somebody's attention. */
  problems: Problem[];
  /** What they wait for that is only slow, such as "Waiting for the load balancer of Service/web to go". */
  progress?: string;
}

const finalizersOf = ({ metadata }: KubeObject): string[] =>
  metadata.deletionTimestamp ? (metadata.finalizers ?? []) : [];

/** A pod's `deletionTimestamp` is the end of its grace period. NaN for what is not being deleted. */
const overdueMs = ({ metadata }: KubeObject, now: number): number => now - Date.parse(metadata.deletionTimestamp ?? "");

function heldByFinalizer(live: KubeObject, now: number): Problem[] {
  const isSlow = (finalizer: string): boolean =>
    loadBalancer.test(finalizer) && overdueMs(live, now) < LOAD_BALANCER_MS;
  const finalizers = finalizersOf(live).filter(
    (finalizer) => !transientFinalizers.has(finalizer) && !isSlow(finalizer),
  );
  if (finalizers.length === 0) return [];
  return [
    problem({
      code: "finalizer",
      object: labelOf(live),
      message: `${labelOf(live)} is held by the finalizer ${enumerate(finalizers)}.`,
      fix: "Check the controller that owns this finalizer. Offshoot never removes one, because it guards clean-up that has not happened.",
    }),
  ];
}

/** As Kubernetes counts it: a pod holds a claim from being scheduled until it is deleted, also once it has finished. */
function mounts(pod: KubeObject, { metadata: { name, namespace } }: KubeObject): boolean {
  const named = itemsAt(pod, ["spec", "volumes"]).map((volume) =>
    volume.ephemeral
      ? `${pod.metadata.name}-${String(volume.name)}`
      : textAt(volume, ["persistentVolumeClaim", "claimName"]),
  );
  return pod.metadata.namespace === namespace && Boolean(textAt(pod, ["spec", "nodeName"])) && named.includes(name);
}

function heldByPods(claim: KubeObject, pods: KubeObject[], now: number): Problem[] {
  const isStopping = (pod: KubeObject): boolean => overdueMs(pod, now) < POD_MS;
  const holding = pods.filter((pod) => mounts(pod, claim) && !isStopping(pod));
  const [first] = holding;
  if (!first) return [];
  const owner = first.metadata.ownerReferences?.find(({ controller }) => controller);
  const { name, namespace, deletionTimestamp } = first.metadata;
  return [
    problem({
      code: "finalizer",
      object: labelOf(claim),
      message: `${labelOf(claim)} is still mounted by ${enumerate(holding.map(labelOf), 3)}, so ${CLAIM_IN_USE} holds it.`,
      fix: deletionTimestamp
        ? `${labelOf(first)} was deleted and has not gone. Check its finalizers, and its node ${textAt(first, ["spec", "nodeName"])}.`
        : owner
          ? `Stop ${owner.kind}/${owner.name}, which runs ${labelOf(first)}. The teardown then ends by itself.`
          : `If the pod can go, run \`kubectl -n ${namespace} delete pod ${name}\`. The teardown then ends by itself.`,
    }),
  ];
}

/** A teardown asks twice a second, and a lister remembers which kinds the cluster serves. */
const listers = new WeakMap<Cluster, Lister>();

const conditionsOf = (namespace: KubeObject): { type: string; message: string }[] =>
  itemsAt(namespace, ["status", "conditions"])
    .filter(({ status }) => status === "True")
    .map(({ type, message }) => ({ type: String(type), message: String(message) }));

/** The names that the namespace controller counts in a condition, as in "pods. has 2 resource instances". */
function counted(namespace: KubeObject, type: string): string[] {
  const { message = "" } = conditionsOf(namespace).find((condition) => condition.type === type) ?? {};
  return [...message.matchAll(/(\S+) (?:has|in) \d+ resource instances/g)].map(([, name = ""]) => name);
}

/** A namespace's conditions name the kinds that are left in it, and not the objects. */
async function contentsOf(cluster: Cluster, namespace: KubeObject): Promise<Listing> {
  const isHeld = counted(namespace, "NamespaceFinalizersRemaining").length > 0;
  if (!isHeld) return { objects: [], forbidden: [], unanswered: [] };
  const lister = listers.get(cluster) ?? new Lister(cluster);
  listers.set(cluster, lister);
  const resources = counted(namespace, "NamespaceContentRemaining");
  return lister.all({ namespace: namespace.metadata.name, resources });
}

/** An API that does not answer, and finalizers on objects that this account may not list. */
function heldByContent(namespace: KubeObject, { objects, forbidden }: Listing, now: number): Problem[] {
  const named = new Set([...transientFinalizers, ...objects.flatMap((object) => object.metadata.finalizers ?? [])]);
  // The condition is some seconds behind, so a finalizer that no listed object has may well have been lifted.
  const hasUnseen =
    forbidden.length > 0 && counted(namespace, "NamespaceFinalizersRemaining").some((each) => !named.has(each));
  const isEarly = overdueMs(namespace, now) < SLOW_CONTENT_MS;
  const conditions = conditionsOf(namespace).filter(({ message }) => !(isEarly && ONLY_SLOW.test(message)));
  return conditions
    .filter(({ type }) => type.endsWith("Failure") || (type === "NamespaceFinalizersRemaining" && hasUnseen))
    .map(({ type, message }) =>
      problem({
        code: type.endsWith("Failure") ? "namespace-stuck" : "finalizer",
        object: labelOf(namespace),
        message: `${labelOf(namespace)} cannot go yet. ${message}`,
        evidence: conditions.map((condition) => condition.message),
        fix: "Check the controller or the API that the cluster names. Offshoot never removes a finalizer.",
      }),
    );
}

/** Why objects that are being deleted are still there, other than the time that deleting takes. */
export async function explainDeletion(
  cluster: Cluster,
  remains: readonly KubeObject[],
  now: number,
): Promise<DeletionHolders> {
  const namespaces = remains.filter((live) => groupKind(live) === "Namespace");
  const listed = await inParallel(namespaces, async (home) => ({ home, listing: await contentsOf(cluster, home) }));
  const contents = listed.flatMap(({ listing }) => listing.objects);
  const objects = [...new Map([...contents, ...remains].map((live) => [live.metadata.uid, live])).values()];

  const claims = objects.filter((live) => finalizersOf(live).includes(CLAIM_IN_USE) && overdueMs(live, now) >= POD_MS);
  const pods = await inParallel(
    [...new Set(claims.map(({ metadata }) => metadata.namespace))],
    async (namespace) =>
      (await cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace }).catch(unless(403))) ?? [],
  );
  const balanced = objects.filter((live) => finalizersOf(live).some((finalizer) => loadBalancer.test(finalizer)));
  return {
    problems: [
      ...objects.flatMap((live) => heldByFinalizer(live, now)),
      ...claims.flatMap((claim) => heldByPods(claim, pods.flat(), now)),
      ...listed.flatMap(({ home, listing }) => heldByContent(home, listing, now)),
    ],
    progress:
      balanced.length > 0 ? `Waiting for the load balancer of ${enumerate(balanced.map(labelOf), 3)} to go` : undefined,
  };
}
