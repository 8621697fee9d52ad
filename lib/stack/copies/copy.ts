import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { mapAt } from "@/lib/kube/path";
import type { ObjectRef } from "@/lib/model/plan";
import { isOffshootState, type Stack } from "@/lib/stack/stack";

/**
 * A Secret or ConfigMap of another namespace that an environment has under the same name. It is in no inventory,
 * because environments that share a namespace share it. Each puts a label on it, and the last to leave deletes it.
 */
export const Copy = z.object({ kind: z.enum(["Secret", "ConfigMap"]), from: z.string(), name: z.string() });
export type Copy = z.infer<typeof Copy>;

export type Holder = Pick<Stack, "id" | "name" | "namespace" | "controlNamespace">;

export function sourceRef({ kind, from, name }: Copy): ObjectRef {
  return { apiVersion: "v1", kind, namespace: from, name };
}

export function copyRef({ kind, name }: Copy, { namespace }: Pick<Stack, "namespace">): ObjectRef {
  return { apiVersion: "v1", kind, namespace, name };
}

/** A copy's source as `namespace/kind/name`, the form of a project's `copy` list. */
export function copySource({ kind, from, name }: Copy): string {
  return `${from}/${kind.toLowerCase()}/${name}`;
}

export function holderLabel({ id }: Pick<Stack, "id">): string {
  return labelKeys.copyFor + id;
}

export function isHeldBy(live: KubeObject, holder: Pick<Stack, "id">): boolean {
  return live.metadata.labels?.[holderLabel(holder)] !== undefined;
}

/** The names of the other environments that need it. */
export function coHolders(live: KubeObject | undefined, holder: Pick<Stack, "id">): string[] {
  return Object.entries(live?.metadata.labels ?? {})
    .filter(([label]) => label.startsWith(labelKeys.copyFor) && label !== holderLabel(holder))
    .map(([, name]) => name);
}

export function copiedFrom(live: KubeObject): string | undefined {
  return live.metadata.annotations?.[annotationKeys.copyOf];
}

/** Why an object is never copied, if that is so. */
export function reasonNotToCopy(copy: Copy, holder: Holder, source?: KubeObject): string | undefined {
  const reserved = [sourceRef(copy), copyRef(copy, holder)].some((ref) => isOffshootState(holder, ref));
  if (reserved || source?.metadata.labels?.[labelKeys.holds]) return "it is one of Offshoot's own objects";
  if (source?.type === "kubernetes.io/service-account-token")
    return "a ServiceAccount's token cannot exist apart from its account";
  return undefined;
}

/** Labels and annotations stay behind, or the controller that keeps the source would take the copy for its own. */
function contentOf(object: KubeObject): Record<string, unknown> {
  return { type: object.type, data: mapAt(object, ["data"]), binaryData: mapAt(object, ["binaryData"]) };
}

export function hasSameContent(one: KubeObject, other: KubeObject): boolean {
  return isDeepStrictEqual(contentOf(one), contentOf(other));
}

/** The copy as it should be. Others that hold `live` go on holding it. */
export function copyBody(copy: Copy, holder: Holder, source: KubeObject, live?: KubeObject): KubeObject {
  const { apiVersion, kind, namespace, name } = copyRef(copy, holder);
  const kept = live && copiedFrom(live) ? live.metadata : undefined;
  const labels = { ...kept?.labels, [holderLabel(holder)]: holder.name };
  const annotations = { ...kept?.annotations, [annotationKeys.copyOf]: copySource(copy) };
  return { apiVersion, kind, metadata: { namespace, name, labels, annotations }, ...contentOf(source) };
}
