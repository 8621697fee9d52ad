import { LAST_APPLIED } from "@/lib/kube/labels";
import { isMap, type KubeObject } from "@/lib/kube/object";
import { valueAt, type Path } from "@/lib/kube/path";
import { childKeys, nodeAt, pathOf, type Member } from "./field-set";
import { entriesOf, handFieldsOf, isOurEntry, type HandField } from "./managers";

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
