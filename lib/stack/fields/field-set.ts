import { isMap, type JsonMap, type ManagedFieldsEntry } from "@/lib/kube/object";
import type { Path, Segment } from "@/lib/kube/path";

/**
 * A tree of owned fields, as `managedFields` writes it. `f:NAME` is a map's key, `k:JSON` a list's item by its keys,
 * `v:JSON` a value in a set, and `.` says that a node with children is owned too.
 */
export type FieldSet = JsonMap;

/** One owned field: the tree's keys that lead to it. */
export type Member = readonly string[];

export function childOf(set: FieldSet | undefined, key: string): FieldSet | undefined {
  const child = set?.[key];
  return isMap(child) ? child : undefined;
}

export function childKeys(set: FieldSet | undefined): string[] {
  return Object.keys(set ?? {}).filter((key) => key !== ".");
}

export function ownsItself(set: FieldSet): boolean {
  return "." in set || childKeys(set).length === 0;
}

export function membersOf(set: FieldSet | undefined, prefix: Member = []): Member[] {
  return childKeys(set).flatMap((key) => {
    const child = childOf(set, key) ?? {};
    const member = [...prefix, key];
    return [...(ownsItself(child) ? [member] : []), ...membersOf(child, member)];
  });
}

export function setOf(members: readonly Member[]): FieldSet {
  const root: FieldSet = {};
  for (const member of members) {
    const node = member.reduce((parent, key) => (parent[key] = childOf(parent, key) ?? {}), root);
    node["."] = {};
  }
  const withoutLeafDots = (node: FieldSet): FieldSet =>
    childKeys(node).length === 0
      ? {}
      : Object.fromEntries(Object.keys(node).map((key) => [key, withoutLeafDots(childOf(node, key) ?? {})]));
  return withoutLeafDots(root);
}

export function nodeAt(set: FieldSet | undefined, member: Member): FieldSet | undefined {
  return member.reduce(childOf, set);
}

export function has(set: FieldSet | undefined, member: Member): boolean {
  const node = nodeAt(set, member);
  return node !== undefined && ownsItself(node);
}

export function ownedBy(entries: readonly ManagedFieldsEntry[]): Member[] {
  return entries.flatMap((entry) => membersOf(entry.fieldsV1));
}

export function segmentOf(key: string): Segment {
  return key.startsWith("k:") ? (JSON.parse(key.slice(2)) as JsonMap) : key.slice(2);
}

/** A value in a set has no path of its own, so it gives the set's. */
export function pathOf(member: Member): Path {
  return member.filter((key) => !key.startsWith("v:")).map(segmentOf);
}

/** The field that identifies a list's item, such as a container's name. */
export function isItemKey(path: Path): boolean {
  const [item, field] = path.slice(-2);
  return typeof item === "object" && typeof field === "string" && field in item;
}
