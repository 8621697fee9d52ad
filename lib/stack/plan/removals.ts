import type { Cluster } from "@/lib/kube/cluster";
import { keepMarkOf, keepReason } from "@/lib/kube/keep";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { toOffshootError } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import { diffObjects } from "@/lib/stack/fields/diff";
import { patchManager } from "@/lib/stack/fields/managers";
import { restored } from "@/lib/stack/fields/restore";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { bareRef, type Stack } from "@/lib/stack/stack";
import { hasStatus } from "@/lib/kube/errors";
import { isTestOnly } from "@/lib/manifests/hooks";
import { claimsOf, claimsSpec, isClaimNameOf } from "./claims";
import { isEntered, reasonNotToPrune, reasonToWaitForTeardown } from "./guards";
import type { Decision, Planning, Removal } from "./step";
import { errorOfDeleting } from "./dry-run";

export type RemovalMode = "teardown" | "prune" | "no-prune";

function undoPatch(stack: Stack, entry: InventoryEntry, live: KubeObject): Removal {
  const base = { ref: bareRef(entry), entry, live };
  if (live.metadata.uid !== entry.uid) return { ...base, action: "keep", does: "forget", quiet: true };
  const differences = diffObjects(live, restored(live, stack.patches[keyOf(entry)] ?? [], patchManager(stack)));
  return { ...base, action: "patch", does: "restore", differences, notes: ["Gets back what the patch overwrote"] };
}

/** What becomes of an object of ours that is not wanted any more. */
export function decideRemoval(
  stack: Stack,
  entry: InventoryEntry,
  live: KubeObject,
  occasion: RemovalMode,
  enlists: boolean = false,
): Removal {
  const base = { ref: bareRef(entry), entry: { ...entry, kept: true }, live, enlists };
  const keep = (does: Removal["does"], note: string): Removal => ({ ...base, action: "keep", does, notes: [note] });
  if (!entry.patch && !enlists && !isEntered(live, entry, stack)) {
    return keep("forget", "Is left alone, because it is no longer the object that this environment made");
  }
  if (occasion === "no-prune") return keep("hold", "Stays until a deploy without --no-prune");
  if (entry.patch) return undoPatch(stack, entry, live);
  const mark = keepMarkOf(live);
  if (occasion === "prune" && mark?.staysOwned) return keep("hold", `Stays, because ${keepReason(mark)}`);
  const reason = reasonNotToPrune(live, entry, stack);
  if (reason) return keep(enlists ? "forget" : "release", `Is let go of and not deleted, because ${reason}`);
  const waits = occasion === "prune" && reasonToWaitForTeardown(live);
  if (waits) return keep("hold", `Stays until teardown, because ${waits}`);
  return { ...base, action: "delete", does: "delete" };
}

function heldForTests(entry: InventoryEntry, live: KubeObject): Removal {
  return { action: "keep", does: "hold", quiet: true, ref: bareRef(entry), entry, live };
}

export function entryFor(live: KubeObject, adopted: boolean | undefined): InventoryEntry {
  return { ...refOf(live), uid: live.metadata.uid, adopted, claims: claimsSpec(live) };
}

/** Steps for the claims that these StatefulSets made. They enter the inventory, since nothing else leads to them. */
export async function claimRemovals(
  cluster: Cluster,
  stack: Stack,
  sets: InventoryEntry[],
  occasion: RemovalMode,
): Promise<Removal[]> {
  const found = await inParallel(sets, async (set) =>
    (await claimsOf(cluster, set)).map((claim) =>
      decideRemoval(stack, entryFor(claim, set.adopted), claim, occasion, true),
    ),
  );
  return found.flat();
}

/** An object that an interrupted operation entered and did not come to label is found again, and not forgotten. */
export function withoutRefound(removals: Removal[]): Removal[] {
  const refound = new Set(removals.filter(({ enlists }) => enlists).map(({ ref }) => keyOf(ref)));
  return removals.filter(({ ref, does, enlists }) => enlists || does !== "forget" || !refound.has(keyOf(ref)));
}

export function cannotDelete(live: KubeObject, error: unknown): Problem {
  const { code, message, fix } = toOffshootError(error);
  return problem({
    code: "cannot-delete",
    object: labelOf(live),
    message: `${labelOf(live)} may not be deleted, and stays in the inventory. ${message}`,
    fix: code === "missing-right" ? fix : "Lift what protects it, or delete it by hand, and do the same again.",
  });
}

/** A deletion that the cluster would refuse is previewed as what it will be: a `keep`. */
async function confirmDeletion(planning: Planning, removal: Removal): Promise<Removal> {
  const error = removal.does === "delete" && (await errorOfDeleting(planning.cluster, removal.live));
  if (!error) return removal;
  if (hasStatus(error, 409)) throw error;
  planning.warnings.push(cannotDelete(removal.live, error));
  return { ...removal, action: "keep", does: "hold", notes: ["Stays, because the cluster does not let it be deleted"] };
}

/** The steps for what has left the manifests: from the inventory, from an adopted stack, and StatefulSets' claims. */
export async function planRemovals(
  planning: Planning,
  decisions: Decision[],
  members: KubeObject[],
): Promise<Removal[]> {
  const { cluster, stack, live } = planning;
  const occasion = planning.options.prune ? "prune" : "no-prune";
  const wanted = new Set(decisions.map(({ ref }) => keyOf(ref)));
  const left = [...stack.inventory.values()].filter((entry) => !wanted.has(keyOf(entry)));
  const strays = members.filter((member) => !wanted.has(keyOf(refOf(member))));
  const removals = [
    ...left.flatMap((entry) => {
      const object = live.get(keyOf(entry));
      if (!object) return [];
      const isTest =
        isTestOnly(object) && planning.options.tests?.has(labelOf(object)) && isEntered(object, entry, stack);
      return isTest ? heldForTests(entry, object) : decideRemoval(stack, entry, object, occasion);
    }),
    ...strays.map((member) => decideRemoval(stack, entryFor(member, true), member, occasion, true)),
  ];

  const remade = decisions.flatMap(({ action, ref, live: old, entry }) => {
    if (action !== "replace" && action !== "create") return [];
    return stack.inventory.get(keyOf(ref)) ?? (old && entry?.adopted ? entryFor(old, true) : []);
  });
  const gone = left.filter((entry) => !live.has(keyOf(entry)));
  const deleted = removals.filter(({ does }) => does === "delete").map(({ entry }) => entry);
  const sets = [...remade, ...gone, ...deleted].filter(({ namespace = "" }) => !planning.newNamespaces.has(namespace));
  const unlabelled = ({ does, enlists, entry, live }: Removal): boolean =>
    does === "forget" && !enlists && entry.uid === live.metadata.uid;
  const known = new Set([
    ...wanted,
    ...removals.filter((removal) => !unlabelled(removal)).map(({ ref }) => keyOf(ref)),
  ]);
  const claims = (await claimRemovals(cluster, stack, sets, occasion)).filter(({ ref }) => !known.has(keyOf(ref)));

  const inUse = ({ ref }: Removal): boolean =>
    ref.kind === "PersistentVolumeClaim" && decisions.some(({ entry }) => entry && isClaimNameOf(entry, ref));
  const all = await inParallel(withoutRefound([...removals, ...claims]), (removal) =>
    confirmDeletion(planning, removal),
  );
  return all.map((removal) =>
    removal.does === "hold" && inUse(removal)
      ? { ...removal, quiet: true, entry: { ...removal.entry, kept: undefined } }
      : removal,
  );
}
