import { keepMarkOf, keepReason, pruneMarkOf } from "@/lib/kube/keep";
import { traitsOf } from "@/lib/kube/kinds";
import type { KubeObject } from "@/lib/kube/object";
import { isHook } from "@/lib/manifests/hooks";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { carriesId, isSystemNamespace, type Stack } from "@/lib/stack/stack";

/** Gives the reason why an object of ours is let go of and never deleted, if there is one. */
type Guard = (live: KubeObject, entry: InventoryEntry, stack: Stack) => string | undefined;

const definition: Guard = ({ kind }) =>
  kind === "CustomResourceDefinition" ? "deleting a CRD would delete all its objects" : undefined;

const marked: Guard = (live) => keepReason(keepMarkOf(live));

const owned: Guard = ({ kind, metadata }) => {
  // A retention policy makes a StatefulSet, or its pod, the owner of a claim that is still ours.
  const isRetention = (owner: { kind: string }): boolean =>
    kind === "PersistentVolumeClaim" && ["StatefulSet", "Pod"].includes(owner.kind);
  const owner = metadata.ownerReferences?.find((reference) => !isRetention(reference));
  return owner && `it now belongs to ${owner.kind}/${owner.name}`;
};

const adoptedElsewhere: Guard = (_, { adopted, namespace }, stack) => {
  if (!adopted) return undefined;
  if (!namespace) return "it was adopted and is cluster-scoped";
  return namespace !== stack.namespace || isSystemNamespace(namespace) ? `it was adopted in ${namespace}` : undefined;
};

const guards = [definition, marked, owned, adoptedElsewhere];

export function reasonNotToPrune(live: KubeObject, entry: InventoryEntry, stack: Stack): string | undefined {
  return guards.map((guard) => guard(live, entry, stack)).find(Boolean);
}

/** Whether a live object is the very one that an entry was written for. */
export function isEntered(live: KubeObject, entry: InventoryEntry, stack: Pick<Stack, "id">): boolean {
  return carriesId(stack, live) && (entry.uid === undefined || entry.uid === live.metadata.uid);
}

/** Why a prune leaves an object in the inventory for the teardown, if it does. */
export function reasonToWaitForTeardown(live: KubeObject): string | undefined {
  // Neither Helm nor Argo CD prunes a hook, and a chart may render one only until it exists.
  if (isHook(live) && !traitsOf(live).podTemplate) return "a hook made it";
  return traitsOf(live).holdsData ? "it holds data" : keepReason(pruneMarkOf(live));
}
