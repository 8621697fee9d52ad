import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { keepMarkOf, type KeepMark } from "@/lib/kube/keep";
import { traitsOf } from "@/lib/kube/kinds";
import { labelKeys } from "@/lib/kube/labels";
import { groupKind, keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { valueAt } from "@/lib/kube/path";
import { refuse } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";
import { entriesOf, isByHand, isOurEntry } from "@/lib/stack/fields/managers";
import type { Lister, Listing } from "@/lib/stack/listing";
import { carriesId, type Stack } from "@/lib/stack/stack";
import { CLAIM } from "./claims";
import type { Removal } from "./step";

/** A claim, a workload or a marked object that a teardown has no step for, and that goes all the same. */
export interface CollateralObject {
  live: KubeObject;
  /** The object whose deletion deletes this one, such as "the namespace" or `Cluster/db`. */
  goesWith: string;
  /** Offshoot applied it once, or one of the environment's StatefulSets made it. */
  own: boolean;
}

/** An object whose keep mark cannot save it. It is `foreign` if somebody else put it, or its mark, there. */
export interface Unkept {
  live: KubeObject;
  mark: KeepMark;
  foreign: boolean;
}

export interface Collateral {
  collateral: CollateralObject[];
  unkept: Unkept[];
  /** The kinds that could not be looked for in the namespaces that go. */
  unseen: string[];
}

const isClaim = (object: KubeObject): boolean => groupKind(object) === CLAIM.kind;
const isWorkload = (object: KubeObject): boolean => traitsOf(object).podTemplate !== undefined;

/** Nearest first. Owner references can form a ring. */
function ownersOf(object: KubeObject, byUid: ReadonlyMap<string | undefined, KubeObject>): KubeObject[] {
  const found = new Set([object]);
  for (const each of found) {
    for (const { uid } of each.metadata.ownerReferences ?? []) {
      const owner = byUid.get(uid);
      if (owner) found.add(owner);
    }
  }
  return [...found].slice(1);
}

function isMarkedByHand(live: KubeObject, { on, key }: KeepMark): boolean {
  const writers = entriesOf(live).filter(({ fieldsV1 }) => valueAt(fieldsV1, ["f:metadata", `f:${on}s`, `f:${key}`]));
  return writers.some(isByHand) && !writers.some(isOurEntry);
}

/** Whether Offshoot applied an object. One that a prune released has lost our labels, but not our field manager. */
function wasApplied(stack: Stack, live: KubeObject): boolean {
  const isForeign = live.metadata.labels?.[labelKeys.id] !== undefined && !carriesId(stack, live);
  return !isForeign && entriesOf(live).some(isOurEntry);
}

/** Refuses a review if a built-in kind could not be listed. That failure is transient, and the review needs it. */
function refuseUnanswered(namespace: string, { unanswered }: Listing): void {
  const missing = unanswered.filter((kind) => /^[A-Z]\w+(\.(apps|batch))?$/.test(kind));
  if (missing.length === 0) return;
  const message = `The cluster did not answer for ${enumerate(missing)}, so what is in the namespace ${namespace} is not known.`;
  refuse("unavailable", "api-unanswered", message, "Try again.");
}

/** The claims that the garbage collector takes with the objects that go, as an operator's go with its custom object. */
export function ownedClaims(going: readonly KubeObject[], around: readonly KubeObject[]): CollateralObject[] {
  const byUid = new Map(going.map((live) => [live.metadata.uid, live]));
  return around.flatMap((live) => {
    const owners = (live.metadata.ownerReferences ?? []).map(({ uid }) => byUid.get(uid));
    const [owner] = owners;
    const goes = isClaim(live) && !byUid.has(live.metadata.uid) && owner && owners.every(Boolean);
    // Offshoot takes a StatefulSet's ownership off its claims before it deletes it.
    return goes && groupKind(owner) !== "StatefulSet.apps" ? { live, goesWith: labelOf(owner), own: false } : [];
  });
}

function inNamespace(stack: Stack, removals: Removal[], objects: KubeObject[]): Omit<Collateral, "unseen"> {
  const byUid = new Map(objects.map((live) => [live.metadata.uid, live]));
  const planned = new Set(removals.map(({ ref }) => keyOf(ref)));
  const ours = new Set(
    removals.filter(({ enlists, live }) => enlists || carriesId(stack, live)).map(({ live }) => live.metadata.uid),
  );
  const isOwn = (live: KubeObject): boolean => ours.has(live.metadata.uid) || wasApplied(stack, live);
  const found: Omit<Collateral, "unseen"> = { collateral: [], unkept: [] };
  for (const live of objects) {
    // Endpoints get their Service's labels, and a ReplicaSet its Deployment's annotations.
    if (groupKind(live) === "Endpoints") continue;
    const owners = ownersOf(live, byUid);
    const isPart = !isClaim(live) && owners.some((owner) => isWorkload(owner) || owner.kind === "Service");
    const mark = isPart ? undefined : keepMarkOf(live);
    if (mark) found.unkept.push({ live, mark, foreign: isMarkedByHand(live, mark) || ![live, ...owners].some(isOwn) });
    if (planned.has(keyOf(refOf(live))) || isPart || !(mark || isClaim(live) || isWorkload(live))) continue;
    found.collateral.push({ live, goesWith: "the namespace", own: isOwn(live) });
  }
  return found;
}

/** Finds the objects that a teardown has no step for, but that Kubernetes deletes with a namespace or an owner. */
export async function findCollateral(
  { cluster, lister }: { cluster: Cluster; lister: Lister },
  stack: Stack,
  removals: Removal[],
): Promise<Collateral> {
  const going = removals.filter(({ does }) => does === "delete").map(({ live }) => live);
  const namespaces = going.filter((live) => groupKind(live) === "Namespace");
  const found: Collateral = { collateral: [], unkept: [], unseen: [] };
  for (const { metadata } of namespaces) {
    // Nothing can save what is in a namespace that is going already.
    if (metadata.deletionTimestamp) continue;
    const listing = await lister.all({ namespace: metadata.name });
    refuseUnanswered(metadata.name, listing);
    const objects = listing.objects.filter((live) => !live.metadata.deletionTimestamp);
    const { collateral, unkept } = inNamespace(stack, removals, objects);
    found.collateral.push(...collateral);
    found.unkept.push(...unkept);
    found.unseen.push(...listing.forbidden, ...listing.unanswered);
  }

  const planned = new Set(removals.map(({ ref }) => keyOf(ref)));
  const shared = new Set(going.flatMap(({ metadata }) => metadata.namespace ?? []));
  for (const { metadata } of namespaces) shared.delete(metadata.name);
  for (const namespace of shared) {
    const claims = (await cluster.list(CLAIM, { namespace }).catch(unless(403))) ?? [];
    for (const bystander of ownedClaims(going, claims)) {
      const { live } = bystander;
      if (planned.has(keyOf(refOf(live)))) continue;
      const mark = keepMarkOf(live);
      if (mark) found.unkept.push({ live, mark, foreign: isMarkedByHand(live, mark) });
      found.collateral.push(bystander);
    }
  }
  return found;
}
