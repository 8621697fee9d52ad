import type { Cluster } from "@/lib/kube/cluster";
import { groupKind, keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { ObjectRef } from "@/lib/model/plan";
import type { Findings } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import { memberBlocker } from "@/lib/stack/confine/objects";
import type { Desired } from "@/lib/stack/prepare/prepare";
import { promisedInputs } from "@/lib/stack/promised";
import { asAwake } from "@/lib/stack/sleep/awake";
import { bareRef, isOurs, isOwnNamespace, isPatch, type Stack } from "@/lib/stack/stack";
import { autoscaledCheck } from "./autoscaling";
import { datedBy } from "./claims";
import { planObject } from "./decide";
import { rivalWarnings } from "./foreign";
import { findMembers, readLive } from "./read-live";
import { explainRefusal } from "./refusals";
import { claimRemovals, decideRemoval, planRemovals, withoutRefound } from "./removals";
import type { Decision, Planning, PlanOptions, Removal } from "./step";
import { checkUnplanned } from "./unplanned";

export interface StackPlan extends Findings {
  decisions: Decision[];
  removals: Removal[];
}

async function adoptableMembers(
  cluster: Cluster,
  stack: Stack,
  options: PlanOptions,
): Promise<Findings & { members: KubeObject[] }> {
  if (options.adoptSelector === undefined) return { members: [], warnings: [], blockers: [] };
  const { members, warnings } = await findMembers(cluster, stack, options.adoptSelector);
  const taken = await inParallel(members, async (live) => isOurs(stack, live) || options.isHeldByOther(live));
  const free = members.filter((_, index) => !taken[index]);
  const blockers = free.flatMap((live) => memberBlocker(options.confinement, live) ?? []);
  return { members: blockers.length > 0 ? [] : free, warnings, blockers };
}

/** Decides what a deploy of these objects does. `home` is the live namespace, and `held` is the live inventory. */
export async function planStack(
  cluster: Cluster,
  stack: Stack,
  admitted: Desired[],
  { home, held }: { home: KubeObject | undefined; held: ReadonlyMap<string, KubeObject> },
  options: PlanOptions,
): Promise<StackPlan> {
  const desired = [...admitted, ...options.refused];
  const reachable = [...admitted, ...options.refused.filter(({ isOutOfReach }) => !isOutOfReach)];
  const unreadable = new Map<string, unknown>();
  const isUnborn = (ref: ObjectRef): boolean => stack.ownsNamespace && !home && ref.namespace === stack.namespace;
  // An object that moves to another API version is compared in that one.
  const isRead = (ref: ObjectRef): boolean => stack.inventory.get(keyOf(ref))?.apiVersion === ref.apiVersion;
  const unread = reachable
    .map(({ object }) => refOf(object))
    .filter((ref) => !isRead(ref) && !isUnborn(ref) && !isOwnNamespace(stack, ref));
  const [others, { members, warnings, blockers }] = await Promise.all([
    readLive(cluster, stack, unread, (refs, error) => refs.forEach((ref) => unreadable.set(keyOf(ref), error))),
    adoptableMembers(cluster, stack, options),
  ]);
  const readAgain = new Set(unread.map(keyOf));
  const found = [...[...held].filter(([key]) => !readAgain.has(key)), ...others];
  // A deploy wakes the environment first, so sleep shows as no change.
  const live = new Map(found.map(([key, object]) => [key, asAwake(object)]));
  if (home && stack.ownsNamespace) live.set(keyOf(refOf(home)), home);

  const objects = desired.map(({ object }) => object);
  const newNamespaces = desired
    .filter(({ manifest }) => groupKind(manifest.object) === "Namespace" && !isPatch(manifest.object))
    .filter(({ object }) => !live.has(keyOf(refOf(object))));
  const planning: Planning = {
    cluster,
    stack,
    options,
    desired,
    live,
    warnings,
    blockers,
    newNamespaces: new Set(newNamespaces.map(({ object }) => object.metadata.name)),
    members: new Set(members.map((member) => keyOf(refOf(member)))),
    isAutoscaled: autoscaledCheck(cluster, objects, (autoscaler) => isOurs(stack, autoscaler)),
  };
  const promisedTo = promisedInputs(objects);
  const decided = await inParallel(reachable, async (one): Promise<Decision[]> => {
    const error = unreadable.get(keyOf(refOf(one.object)));
    if (!error) return [{ ...(await planObject(planning, one)), promised: promisedTo(one.object) }];
    blockers.push(...(await explainRefusal(cluster, one.manifest, error)));
    return [];
  });
  const decisions = decided.slice(0, admitted.length).flat();
  const outOfReach = options.refused.filter(({ isOutOfReach }) => isOutOfReach).map(({ manifest }) => manifest);
  blockers.push(...(await checkUnplanned(cluster, outOfReach, { rights: true })));
  const removals = options.complete && unreadable.size === 0 ? await planRemovals(planning, decisions, members) : [];
  return { decisions, removals, warnings: [...warnings, ...rivalWarnings(stack, decisions)], blockers };
}

/** The steps of a teardown. */
export async function planStackRemoval(cluster: Cluster, stack: Stack): Promise<Removal[]> {
  const entries = [...stack.inventory.values()];
  const live = await readLive(cluster, stack, entries.map(bareRef));
  const own = entries.flatMap((entry) => {
    const object = live.get(keyOf(entry));
    return object ? decideRemoval(stack, entry, object, "teardown") : [];
  });
  const spared = new Set(own.filter(({ does }) => does !== "delete").map(({ ref }) => keyOf(ref)));
  const sets = entries
    .filter((entry) => !spared.has(keyOf(entry)))
    .map((entry) => datedBy(entry, live.get(keyOf(entry))));
  const removals = withoutRefound([...own, ...(await claimRemovals(cluster, stack, sets, "teardown"))]);

  const deletions = new Set(
    removals.filter(({ ref, does }) => does === "delete" && groupKind(ref) === "Namespace").map(({ ref }) => ref.name),
  );
  return removals.map((removal) => {
    if (removal.does === "delete" || !deletions.has(removal.ref.namespace ?? "")) return removal;
    const notes = ["Goes with the namespace, though it would otherwise stay"];
    return { ...removal, action: "delete", does: "forget", differences: [], notes };
  });
}
