import type { Cluster } from "@/lib/kube/cluster";
import { statusOf } from "@/lib/kube/errors";
import { groupKind, refOf, type KubeObject } from "@/lib/kube/object";
import { OffshootError } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import { matchesSelector, parseSelector } from "@/lib/model/selector";
import { enumerate } from "@/lib/model/text";
import { inParallel } from "@/lib/stack/concurrency";
import { isNamespaceFixture, isOffshootState, type Stack } from "@/lib/stack/stack";

/** Kinds that inherit labels from the object that they describe, and have no owner reference to show that. */
const derived = new Set(["Endpoints", "Event", "Event.events.k8s.io"]);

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
  const { resources, unanswered } = await cluster.discovery.all();
  const kinds = resources
    .filter(({ namespaced, verbs }) => namespaced && verbs.includes("list") && verbs.includes("delete"))
    .filter((kind, index, all) => all.findIndex((other) => groupKind(other) === groupKind(kind)) === index)
    .filter((kind) => !derived.has(groupKind(kind)));

  const unread = [...unanswered];
  const lists = await inParallel(kinds, (kind) =>
    cluster.list(kind, { namespace: stack.namespace, labelSelector }).catch((error: unknown) => {
      if (!statusOf(error)) throw error;
      unread.push(groupKind(kind));
      return [];
    }),
  );
  const members = lists.flat().filter((object) => {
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
