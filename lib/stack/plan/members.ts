import type { Cluster } from "@/lib/kube/cluster";
import { groupKind, refOf, type KubeObject } from "@/lib/kube/object";
import { OffshootError } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import { matchesSelector, parseSelector } from "@/lib/model/selector";
import { enumerate } from "@/lib/model/text";
import { isNamespaceFixture, isOffshootState, type Stack } from "@/lib/stack/stack";
import { Lister } from "@/lib/stack/listing";

/** The objects of a labelled stack in the environment's namespace, whatever their kind. */
export async function findMembers(
  cluster: Cluster,
  stack: Stack,
  labelSelector: string,
): Promise<{ members: KubeObject[]; warnings: Problem[] }> {
  if (matchesSelector(parseSelector(labelSelector), {})) {
    throw new OffshootError({
      class: "invalid",
      code: "selector-too-wide",
      message: `The selector ${JSON.stringify(labelSelector)} also matches objects that have no labels at all.`,
      fix: "Name a label that the stack's objects carry, such as --adopt-selector app=shop.",
    });
  }
  const listing = await new Lister(cluster).all({ namespace: stack.namespace, labelSelector, whole: true });
  const unread = [...listing.forbidden, ...listing.unanswered];
  const members = listing.objects.filter((object) => {
    // Endpoints inherit their Service's labels, and have no owner reference to show that.
    if (groupKind(object) === "Endpoints") return false;
    const { ownerReferences, deletionTimestamp } = object.metadata;
    const ref = refOf(object);
    return !ownerReferences?.length && !deletionTimestamp && !isOffshootState(stack, ref) && !isNamespaceFixture(ref);
  });
  const warning = problem({
    code: "kinds-not-listed",
    message: `Members of ${labelSelector} could not be looked for among ${enumerate(unread.sort())}.`,
    fix: "If the stack has objects of these kinds, remove them by hand.",
  });
  return { members, warnings: unread.length > 0 ? [warning] : [] };
}
