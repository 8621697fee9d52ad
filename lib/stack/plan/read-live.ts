import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { cloneJson } from "@/lib/kube/json";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject, groupKind } from "@/lib/kube/object";
import { refuse, toOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { inParallel } from "@/lib/stack/concurrency";
import { bareRef, isOwnNamespace, type Stack, isNamespaceFixture, isOffshootState } from "@/lib/stack/stack";
import { problem, type Problem } from "@/lib/model/problem";
import { matchesSelector, parseSelector } from "@/lib/model/selector";
import { enumerate } from "@/lib/model/text";
import { Lister } from "@/lib/stack/listing";

/** An object outlives the API version that it was written in, so a miss is tried under its group's others. */
async function servedRef(cluster: Cluster, ref: ObjectRef): Promise<ObjectRef | undefined> {
  if (await cluster.discovery.find(ref)) return ref;
  const { resources } = await cluster.discovery.all();
  const other = resources.find(({ apiVersion, kind }) => keyOf({ ...ref, apiVersion, kind }) === keyOf(ref));
  return other && { ...ref, apiVersion: other.apiVersion };
}

async function readKind(cluster: Cluster, stack: Stack, refs: ObjectRef[]): Promise<KubeObject[]> {
  const first = refs[0] && (await servedRef(cluster, refs[0]));
  if (!first) return [];
  // In a namespace of its own everything is likely to be the environment's, so one list tells all.
  const whole = stack.ownsNamespace && first.namespace === stack.namespace;
  const options = { namespace: first.namespace, labelSelector: whole ? undefined : `${labelKeys.id}=${stack.id}` };
  const listed = refs.length > 1 ? await cluster.list(first, options).catch(unless(403, 404, 405)) : undefined;
  const wanted = new Set(refs.map(({ name }) => name));
  const found = listed?.filter(({ metadata }) => wanted.delete(metadata.name)) ?? [];
  if (listed && whole) return found;
  const rest = await inParallel([...wanted], (name) => cluster.get({ ...first, name }));
  return [...found, ...rest.flatMap((object) => object ?? [])];
}

/**
 * The live objects behind these references, by key, in about one request for each kind. With `forbidden`, a kind that
 * the account may not read is handed to that, and the others are still read.
 */
export async function readLive(
  cluster: Cluster,
  stack: Stack,
  refs: ObjectRef[],
  forbidden?: (refs: ObjectRef[], error: unknown) => void,
): Promise<Map<string, KubeObject>> {
  const kinds = new Map<string, ObjectRef[]>();
  for (const ref of refs) {
    const kind = `${ref.apiVersion} ${ref.kind} ${ref.namespace ?? ""}`;
    kinds.set(kind, [...(kinds.get(kind) ?? []), ref]);
  }
  const found = await inParallel([...kinds.values()], (group) =>
    readKind(cluster, stack, group).catch((error: unknown) => {
      if (!forbidden || toOffshootError(error).code !== "missing-right") throw error;
      forbidden(group, error);
      return [];
    }),
  );
  return new Map(found.flat().map((object) => [keyOf(refOf(object)), object]));
}

/** For how long the read of an inventory also answers for its single objects. */
const RECENT_MS = 1000;

/** Each plan has a `Stack` of its own, so none is given another's read. */
const inventoryReads = new WeakMap<Stack, { askedAt: number; held: Promise<Map<string, KubeObject>> }>();

/** The live objects that an environment answers for, without its own namespace. */
export function readInventory(cluster: Cluster, stack: Stack): Promise<Map<string, KubeObject>> {
  const entries = [...stack.inventory.values()].filter((entry) => !isOwnNamespace(stack, entry));
  const held = readLive(cluster, stack, entries.map(bareRef));
  inventoryReads.set(stack, { askedAt: performance.now(), held });
  return held;
}

/** One live object. If this plan has just read it with the inventory, the cluster is not asked again. */
export async function readOne(cluster: Cluster, stack: Stack, ref: ObjectRef): Promise<KubeObject | undefined> {
  const { askedAt = -Infinity, held } = inventoryReads.get(stack) ?? {};
  const isRecent = stack.inventory.has(keyOf(ref)) && performance.now() - askedAt < RECENT_MS;
  const live = isRecent ? (await held?.catch(() => undefined))?.get(keyOf(ref)) : undefined;
  return live?.apiVersion === ref.apiVersion ? cloneJson(live) : cluster.get(ref);
}

/** The objects of a labelled stack in the environment's namespace, whatever their kind. */
export async function findMembers(
  cluster: Cluster,
  stack: Stack,
  labelSelector: string,
): Promise<{ members: KubeObject[]; warnings: Problem[] }> {
  if (matchesSelector(parseSelector(labelSelector), {})) {
    const message = `The selector ${JSON.stringify(labelSelector)} also matches objects that have no labels at all.`;
    const fix = "Name a label that the stack's objects carry, such as --adopt-selector app=shop.";
    refuse("invalid", "selector-too-wide", message, fix);
  }
  const listing = await new Lister(cluster).all({ namespace: stack.namespace, labelSelector, whole: true });
  const unread = [...listing.forbidden, ...listing.unanswered];
  const members = listing.objects.filter((object) => {
    // Endpoints inherit their Service's labels, and have no owner reference to show that.
    if (groupKind(object) === "Endpoints") return false;
    const { ownerReferences, deletionTimestamp } = object.metadata;
    const ref = refOf(object);
    return !ownerReferences?.length && !deletionTimestamp && !isOffshootState(stack, ref) && !isNamespaceFixture(ref);
  });
  const warning = problem({
    code: "kinds-not-listed",
    message: `Members of ${labelSelector} could not be looked for among ${enumerate(unread.sort())}.`,
    fix: "If the stack has objects of these kinds, remove them by hand.",
  });
  return { members, warnings: unread.length > 0 ? [warning] : [] };
}
