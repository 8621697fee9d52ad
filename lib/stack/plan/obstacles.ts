import { isMap, type KubeObject } from "@/lib/kube/object";
import { parseServerPath, startsWith, valueAt } from "@/lib/kube/path";
import { additionsOf } from "@/lib/stack/fields/additions";
import { pathOf, type Member } from "@/lib/stack/fields/field-set";
import { handFieldsOf } from "@/lib/stack/fields/managers";
import { causesOf } from "./refusals";
import { namesOf } from "./replace";

function subtree(value: unknown, member: Member): Member[] {
  const children = isMap(value) ? Object.entries(value) : [];
  return [member, ...children.flatMap(([key, child]) => subtree(child, [...member, `f:${key}`]))];
}

/** What was added by hand beside the named field, inside something that the manifest has. */
function addedBeside(names: string[], body: KubeObject, live: KubeObject): Member[] {
  const parent = names.slice(0, -1);
  const roots = additionsOf(live).flatMap(({ member }) => {
    const depth = member.findIndex((_, index) => namesOf(pathOf(member.slice(0, index + 1))).length === names.length);
    const root = member.slice(0, depth + 1);
    const beside = depth > 0 && startsWith(namesOf(pathOf(root)), parent);
    return beside && valueAt(body, pathOf(root)) === undefined ? [root] : [];
  });
  return handFieldsOf(live)
    .map(({ member }) => member)
    .filter((member) => roots.some((root) => startsWith(member, root)));
}

/**
 * Live fields that the manifest does not set and that make it invalid: a default such as `rollingUpdate` beside
 * `Recreate`, or a hand-made `valueFrom` beside our `value`. An apply removes them once they are ours.
 */
export function obstacles(error: unknown, body: KubeObject, live: KubeObject): Member[] {
  return causesOf(error).flatMap(({ field }) => {
    const path = parseServerPath(field);
    const names = namesOf(path);
    if (names.length < path.length) return addedBeside(names, body, live);
    const value = valueAt(body, path) === undefined ? valueAt(live, path) : undefined;
    const member = names.map((name) => `f:${name}`);
    return value === undefined ? [] : subtree(value, member);
  });
}
