import { isCustom } from "@/lib/kube/kinds";
import { groupKind, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import type { ObjectRef } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { isNamespaceFixture, isPatch } from "@/lib/stack/stack";
import {
  allowEntries,
  allowFix,
  blockerOf,
  permits,
  unlessPermitted,
  type Confinement,
  type ConfinementRule,
} from "./confinement";
import { podSpecsOf } from "./pods";
import { textsAt, valuesAt } from "./walk";

/** How `allow.objects` names one: `Kind/name`, with its namespace in front if that is not the environment's. */
export function objectEntry({ stack }: Confinement, { kind, namespace, name }: Omit<ObjectRef, "apiVersion">): string {
  return `${namespace && namespace !== stack.namespace ? `${namespace}/` : ""}${kind}/${name}`;
}

/** Kinds that cluster administrators put into a new namespace to restrict it, or to give it credentials. */
const guarded = new Set([
  "NetworkPolicy",
  "ResourceQuota",
  "LimitRange",
  "Role",
  "RoleBinding",
  "ServiceAccount",
  "Secret",
]);

/** Whether an object that is not in the inventory may be adopted, patched or read. */
export function mayTouch(confinement: Confinement | undefined, ref: ObjectRef): boolean {
  if (!confinement) return true;
  const atHome = confinement.stack.ownsNamespace && ref.namespace === confinement.stack.namespace;
  if (atHome && (isNamespaceFixture(ref) || !(guarded.has(ref.kind) || isCustom(ref)))) return true;
  return permits(confinement, "objects", objectEntry(confinement, ref));
}

/** For a manifest whose object is somebody else's. It is asked before any dry run, whose answer would show values. */
export function foreignBlocker(confinement: Confinement | undefined, manifest: Manifest): Problem | undefined {
  const ref = refOf(manifest.object);
  if (!confinement || mayTouch(confinement, ref)) return undefined;
  const patches = isPatch(manifest.object);
  return blockerOf(confinement, manifest, {
    path: ["metadata", "name"],
    does: patches
      ? "is a patch of an object that is not this environment's own"
      : "exists already and is not this environment's own, so it is neither adopted nor shown",
    instead: patches ? "Take the patch out" : "Give it another name",
    key: "objects",
    entries: [objectEntry(confinement, ref)],
  });
}

/** The blocker, if any, for an object that a selector would adopt. */
export function memberBlocker(confinement: Confinement | undefined, live: KubeObject): Problem | undefined {
  if (!confinement || mayTouch(confinement, refOf(live))) return undefined;
  const entries = [objectEntry(confinement, refOf(live))];
  return problem({
    code: "object-not-allowed",
    object: labelOf(live),
    message: `The selector would adopt ${labelOf(live)}, which is not this environment's own.`,
    fix: `Narrow the selector, or ${allowFix(confinement, "objects", entries)}.`,
    allow: { objects: allowEntries(confinement, "objects", entries) },
  });
}

/**
 * Whether somebody else's object may be left as `unchanged` when it matches. That would confirm a guess at a Secret's
 * value, and a Role that lists no rules matches any, so that it could be bound.
 */
export function mayMatch({ kind }: ObjectRef): boolean {
  return kind !== "Secret" && kind !== "Role";
}

function claimSpecsOf(object: KubeObject): Path[] {
  if (groupKind(object) === "PersistentVolumeClaim") return [["spec"]];
  return [
    ...valuesAt(object, "spec.volumeClaimTemplates.*.spec"),
    ...podSpecsOf(object).flatMap((pod) => valuesAt(object, "volumes.*.ephemeral.volumeClaimTemplate.spec", pod)),
  ].map(({ path }) => path);
}

/** A claim that picks a volume, or clones one from another namespace, gets the data that is on it. */
export const volumes: ConfinementRule = ({ object }, confinement, all) =>
  claimSpecsOf(object).flatMap((spec) => {
    const instead = "Remove it to get an empty volume";
    const isWritten = (name: string): boolean =>
      all.some((other) => other.object.metadata.name === name && groupKind(other.object) === "PersistentVolume");
    const picked = [
      ...textsAt(object, "volumeName", spec).filter(({ value }) => !isWritten(value)),
      ...valuesAt(object, "selector", spec).map(({ path }) => ({ path, value: "*" })),
    ];
    const sources = textsAt(object, "dataSourceRef.namespace", spec).filter(
      ({ value }) => value !== confinement.stack.namespace,
    );
    return [
      ...picked.flatMap(({ path, value }) => {
        const does = `picks ${value === "*" ? "a volume by its labels" : `the volume ${value}`}, which may hold another's data`;
        return unlessPermitted(confinement, "objects", `PersistentVolume/${value}`, { path, does, instead });
      }),
      ...sources.flatMap(({ path, value }) => {
        const does = `copies its data from the namespace ${value}`;
        return unlessPermitted(confinement, "namespaces", value, { path, does, instead });
      }),
    ];
  });
