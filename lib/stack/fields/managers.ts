import { KEEP_KEYS } from "@/lib/kube/keep";
import { FIELD_MANAGER, RESTARTED_AT, LAST_APPLIED } from "@/lib/kube/labels";
import { type KubeObject, type ManagedFieldsEntry, isMap } from "@/lib/kube/object";
import { checksum } from "@/lib/stack/checksum";
import type { Stack } from "@/lib/stack/stack";
import { valueAt, type Path } from "@/lib/kube/path";
import { membersOf, type Member, childKeys, nodeAt, pathOf } from "./field-set";

const PATCH_PREFIX = "offshoot-patch-";

/** Tools that deploy manifests, although their names say controller. */
const deployers = /^(kustomize-controller|helm-controller|argocd.*)$/;
/** `manager` is any operator made with Kubebuilder, `agent` is Rancher's, and `glbc` is GKE's load balancer controller. */
const controllers =
  /^(kube-(scheduler|apiserver)|kubelet|k3s.*|rke2|rancher|agent|glbc|keda.*|manager|offshoot-.+)$|controller|.-operator|injector|autoscaler|cert-manager|reloader|replicator|reflector|secret-generator|downscaler|flagger/i;

export function patchManager({ name, controlNamespace }: Stack): string {
  return `${PATCH_PREFIX}${name}-${checksum("", controlNamespace).slice(0, 6)}`;
}

/** The environment that a field manager patches for. */
export function patcherOf(entry: ManagedFieldsEntry): string | undefined {
  return entry.manager?.startsWith(PATCH_PREFIX) ? entry.manager.slice(PATCH_PREFIX.length, -7) : undefined;
}

export function entriesOf(object: KubeObject): ManagedFieldsEntry[] {
  return object.metadata.managedFields ?? [];
}

export function isOurEntry(entry: ManagedFieldsEntry): boolean {
  return entry.manager === FIELD_MANAGER && entry.operation === "Apply" && !entry.subresource;
}

/** A person, a script or another deploy tool: anybody who is neither Offshoot nor a controller. */
export function isByHand(entry: ManagedFieldsEntry): boolean {
  const manager = entry.manager ?? "";
  if (isOurEntry(entry) || entry.subresource === "status") return false;
  return deployers.test(manager) || !controllers.test(manager);
}

/** Whoever set these, they are not part of what an object is meant to be, and taking them away would do harm. */
function isLeftAlone(member: Member): boolean {
  const [first, second] = member;
  if (first === "f:status") return true;
  if (first === "f:metadata" && (second === "f:finalizers" || second === "f:ownerReferences")) return true;
  return [RESTARTED_AT, ...KEEP_KEYS].some((key) => member.at(-1) === `f:${key}`);
}

export interface HandField {
  member: Member;
  entry: ManagedFieldsEntry;
}

export function handFieldsOf(object: KubeObject): HandField[] {
  return entriesOf(object)
    .filter(isByHand)
    .flatMap((entry) => membersOf(entry.fieldsV1).map((member) => ({ member, entry })))
    .filter(({ member }) => !isLeftAlone(member));
}

/** A field that somebody added by hand, and that no apply of ours removes. */
export interface Addition extends HandField {
  path: Path;
  value: unknown;
}

function isInside(member: Member, outer: Member): boolean {
  return outer.length < member.length && outer.every((key, index) => key === member[index]);
}

/** An added list item counts once, and not again for each of its fields. */
export function additionsOf(object: KubeObject): Addition[] {
  const ours = entriesOf(object).find(isOurEntry)?.fieldsV1;
  const theirs = handFieldsOf(object)
    .filter(({ member }) => !nodeAt(ours, member) && member.at(-1) !== `f:${LAST_APPLIED}`)
    .map((field) => ({ ...field, path: pathOf(field.member), value: valueAt(object, pathOf(field.member)) }))
    .filter(({ member, entry, value }) => {
      if (value === undefined) return false;
      if (member.at(-1)?.startsWith("k:")) return true;
      const isContainer = childKeys(nodeAt(entry.fieldsV1, member)).length > 0;
      // `f:annotations` stays owned by whoever made the map, even when the keys in it are somebody else's.
      return !isContainer && !(isMap(value) && ["f:annotations", "f:labels", "f:data"].includes(member.at(-1) ?? ""));
    });
  return theirs.filter(({ member }) => !theirs.some((outer) => isInside(member, outer.member)));
}
