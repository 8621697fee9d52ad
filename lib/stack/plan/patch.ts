import { isDeepStrictEqual } from "node:util";
import { cloneJson } from "@/lib/kube/json";
import { annotationKeys } from "@/lib/kube/labels";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, setAt, valueAt, type Path } from "@/lib/kube/path";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { foreignBlocker } from "@/lib/stack/confine/objects";
import { diffObjects } from "@/lib/stack/fields/diff";
import { childKeys, has, isItemKey, membersOf, nodeAt, pathOf, type Member } from "@/lib/stack/fields/field-set";
import { entriesOf, patcherOf, patchManager } from "@/lib/stack/fields/managers";
import { pathsOwnedBy } from "@/lib/stack/fields/restore";
import type { Overwritten } from "@/lib/stack/inventory";
import type { Desired } from "@/lib/stack/prepare/prepare";
import { isOurs } from "@/lib/stack/stack";
import { dryApply, withoutAllocations } from "./dry-run";
import { ownedElsewhereBlocker } from "./foreign";
import { explainRefusal } from "./refusals";
import type { Decision, Planning } from "./step";

function leavesOf(result: KubeObject, manager: string): Member[] {
  const set = entriesOf(result).find((entry) => entry.manager === manager)?.fieldsV1;
  return membersOf(set).filter((member) => childKeys(nodeAt(set, member)).length === 0);
}

function overwrite(member: Member, live: KubeObject, result: KubeObject): Overwritten {
  const path = pathOf(member);
  const missing = path.findIndex((_, index) => valueAt(live, path.slice(0, index + 1)) === undefined);
  return {
    path: [...path],
    ours: valueAt(result, path),
    theirs: valueAt(live, path),
    existed: missing < 0 ? path.length : missing,
    manager: entriesOf(live).find((entry) => !patcherOf(entry) && has(entry.fieldsV1, member))?.manager,
  };
}

function conflicts(manifest: Manifest, live: KubeObject, leaves: Member[], manager: string): Problem[] {
  const rivals = entriesOf(live).filter((entry) => patcherOf(entry) && entry.manager !== manager);
  return leaves.flatMap((member) => {
    const rival = rivals.find((entry) => has(entry.fieldsV1, member));
    if (!rival || isItemKey(pathOf(member))) return [];
    return problemAt(manifest, pathOf(member), {
      code: "patched-by-other",
      message: `The environment ${patcherOf(rival)} has already patched ${formatPath(pathOf(member))} of ${labelOf(live)}.`,
      fix: `Take that field out of this patch, or tear ${patcherOf(rival)} down first.`,
    });
  });
}

async function targetBlocker(planning: Planning, manifest: Manifest, live?: KubeObject): Promise<Problem | undefined> {
  if (live && (await planning.options.isHeldByOther(live))) return ownedElsewhereBlocker(manifest, live);
  const ours = live && isOurs(planning.stack, live);
  const forbidden = ours ? undefined : foreignBlocker(planning.options.confinement, manifest);
  if (forbidden || (live && !live.metadata.deletionTimestamp && !ours)) return forbidden;
  return problemAt(manifest, ["metadata", "annotations", annotationKeys.mode], {
    code: "nothing-to-patch",
    message: `${labelOf(manifest.object)} is a patch, but ${ours ? "the object is this environment's own" : "there is no such object"}.`,
    fix: `${ours ? "Write" : "Check its name and namespace, or write"} the whole object and remove the ${annotationKeys.mode} annotation.`,
  });
}

/** Decides on a manifest that sets some fields of somebody else's object. */
export async function decidePatch(planning: Planning, { manifest, object: body }: Desired): Promise<Decision> {
  const { stack } = planning;
  const ref = refOf(body);
  const known = planning.live.get(keyOf(ref));
  const decision: Decision = { action: "patch", ref, manifest, body, live: known };
  const blocker = await targetBlocker(planning, manifest, known);
  if (blocker) planning.blockers.push(blocker);
  if (blocker || !known) return decision;

  const manager = patchManager(stack);
  const owned = pathsOwnedBy(known, (name) => name === manager);
  const isAt = (path: Path) => (field: Overwritten) => isDeepStrictEqual(field.path, path);
  const earlier = (stack.patches[keyOf(ref)] ?? []).filter((field) => owned.some((path) => isAt(path)(field)));
  const dropped = earlier.filter(({ path }) => valueAt(body, path) === undefined);
  // An apply would remove a dropped field, where the deploy puts its old value back first.
  const preview = cloneJson(body);
  for (const { path, theirs } of dropped) if (theirs !== undefined) setAt(preview, path, theirs);

  const { live, result, error } = await dryApply(planning, manifest, preview, known, manager);
  if (!result) {
    planning.blockers.push(...(await explainRefusal(planning.cluster, manifest, error)));
    return decision;
  }
  const leaves = leavesOf(result, manager).filter((member) => valueAt(body, pathOf(member)) !== undefined);
  planning.blockers.push(...conflicts(manifest, live, leaves, manager));
  const current = leaves
    .map((member) => overwrite(member, live, result))
    .map((field) => ({ ...(earlier.find(isAt(field.path)) ?? field), ours: field.ours }));

  const differences = diffObjects(live, withoutAllocations(result, body, live));
  if (differences.length === 0 && earlier.length === 0) return { ...decision, action: "unchanged", live };
  const patched = { ...decision, live, differences, entry: { ...ref, uid: live.metadata.uid, patch: true } };
  return differences.length > 0
    ? { ...patched, patch: { overwritten: [...current, ...dropped], dropped } }
    : { ...patched, action: "unchanged", patch: { overwritten: earlier, dropped: [] } };
}
