import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { ObjectRef } from "@/lib/model/plan";
import type { InventoryEntry, Overwritten } from "./inventory";

/** One set of objects, and what is known of it before a deploy or a teardown. */
export interface Stack {
  name: string;
  id: string;
  controlNamespace: string;
  namespace: string;
  ownsNamespace: boolean;
  /** The environment's objects, by `keyOf`. */
  inventory: ReadonlyMap<string, InventoryEntry>;
  /** By the patched object's key. */
  patches: Readonly<Record<string, Overwritten[]>>;
}

export function ownerLabels(stack: Stack): Record<string, string> {
  return { [labelKeys.environment]: stack.name, [labelKeys.id]: stack.id, [labelKeys.control]: stack.controlNamespace };
}

export function carriesId(stack: Pick<Stack, "id">, live: KubeObject): boolean {
  return live.metadata.labels?.[labelKeys.id] === stack.id;
}

/** A label alone proves nothing, because controllers and people copy labels. */
export function isOurs(stack: Stack, live: KubeObject): boolean {
  const entry = stack.inventory.get(keyOf(refOf(live)));
  return entry !== undefined && !entry.patch && carriesId(stack, live);
}

export function namespaceRef(name: string): ObjectRef {
  return { apiVersion: "v1", kind: "Namespace", name };
}

export function isOwnNamespace(stack: Pick<Stack, "namespace" | "ownsNamespace">, ref: ObjectRef): boolean {
  return stack.ownsNamespace && keyOf(ref) === keyOf(namespaceRef(stack.namespace));
}

export function isPatch(object: KubeObject): boolean {
  return object.metadata.annotations?.[annotationKeys.mode] === "patch";
}

export function isSystemNamespace(name: string): boolean {
  return name.startsWith("kube-");
}

/** Records, revisions, leases and keys. */
export function isOffshootState(stack: Pick<Stack, "controlNamespace">, ref: ObjectRef): boolean {
  const stateful = ["ConfigMap", "Secret", "Lease"].includes(ref.kind);
  return stateful && ref.namespace === stack.controlNamespace && ref.name.startsWith("offshoot-");
}

/** Whether Kubernetes itself puts this object into every namespace. */
export function isNamespaceFixture({ kind, name }: ObjectRef): boolean {
  return (kind === "ServiceAccount" && name === "default") || (kind === "ConfigMap" && name === "kube-root-ca.crt");
}

export function bareRef({ apiVersion, kind, namespace, name }: ObjectRef): ObjectRef {
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}
