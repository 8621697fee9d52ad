import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { keyOf, labelOf, refOf } from "@/lib/kube/object";
import { hookOf } from "@/lib/manifests/hooks";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { isOffshootState, type Stack } from "@/lib/stack/stack";

const annotationValues: Record<string, string[]> = {
  [annotationKeys.mode]: ["patch"],
  [annotationKeys.restart]: ["always", "never"],
  [annotationKeys.keep]: ["true", "false"],
  [annotationKeys.wait]: ["true", "false"],
};

/** A misspelt `keep` or `mode` would otherwise delete or take over what it was meant to spare. */
function badAnnotations(manifest: Manifest): Problem[] {
  return Object.entries(manifest.object.metadata.annotations ?? {}).flatMap(([name, value]) => {
    const values = annotationValues[name];
    if (!name.startsWith("offshoot.dev/") || values?.includes(value)) return [];
    return problemAt(manifest, ["metadata", "annotations", name], {
      code: "bad-annotation",
      message: values
        ? `${labelOf(manifest.object)} has ${name}: ${JSON.stringify(value)}, which means nothing to Offshoot.`
        : `${labelOf(manifest.object)} has the annotation ${name}, which Offshoot does not know.`,
      fix: values
        ? `Write ${values.map((allowed) => `"${allowed}"`).join(" or ")}, in quotes.`
        : `Offshoot reads ${enumerate(Object.keys(annotationValues))}.`,
    });
  });
}

function reservedObject(manifest: Manifest, stack: Pick<Stack, "controlNamespace">): Problem | undefined {
  const { object } = manifest;
  if (!isOffshootState(stack, refOf(object)) && !object.metadata.labels?.[labelKeys.holds]) return undefined;
  return problemAt(manifest, ["metadata", "name"], {
    code: "reserved-object",
    message: `${labelOf(object)} has the name or the label of one of Offshoot's own objects.`,
    fix: `Give it a name that does not start with "offshoot-", and no ${labelKeys.holds} label.`,
  });
}

/** A hook may share its name with an ordinary object, and with a hook of other phases. */
function clashes(one: Manifest, other: Manifest): boolean {
  const [mine, theirs] = [hookOf(one.object)?.phases, hookOf(other.object)?.phases];
  return mine && theirs ? mine.some((phase) => theirs.includes(phase)) : !mine && !theirs;
}

function repeated(manifest: Manifest, namesakes: Manifest[]): Problem | undefined {
  const first = namesakes.find((other) => clashes(manifest, other));
  if (!first) return undefined;
  const where = (at: Manifest): string => `${at.file}, line ${at.lineOf([]) ?? 1}`;
  return problemAt(manifest, [], {
    code: "duplicate-object",
    message: `${labelOf(manifest.object)} is written twice: in ${where(first)} and in ${where(manifest)}.`,
    fix: "Remove one of them, or give it another name.",
  });
}

/** Finds what cannot be deployed, whatever the cluster holds, and sorts out the manifests that cannot be planned either. */
export function checkManifests(
  all: Manifest[],
  stack: Pick<Stack, "controlNamespace">,
): { manifests: Manifest[]; blockers: Problem[] } {
  const byKey = new Map<string, Manifest[]>();
  const blockers: Problem[] = [];
  for (const manifest of all) {
    const key = keyOf(refOf(manifest.object));
    const namesakes = byKey.get(key) ?? [];
    const blocker = repeated(manifest, namesakes) ?? reservedObject(manifest, stack);
    blockers.push(...badAnnotations(manifest));
    if (blocker) blockers.push(blocker);
    // Whoever looks an object up by its key finds the last, and so the ordinary one.
    else byKey.set(key, hookOf(manifest.object) ? [manifest, ...namesakes] : [...namesakes, manifest]);
  }
  return { manifests: [...byKey.values()].flat(), blockers };
}
