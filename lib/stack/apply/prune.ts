import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { stages, traitsOf } from "@/lib/kube/kinds";
import { annotationKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { Problem } from "@/lib/model/problem";
import { inParallel, changeOwner } from "@/lib/stack/concurrency";
import { patchManager } from "@/lib/stack/fields/managers";
import { restore } from "@/lib/stack/fields/restore";
import { isEntered, reasonNotToPrune } from "@/lib/stack/plan/guards";
import { isOutage } from "@/lib/stack/plan/refusals";
import { cannotDelete } from "@/lib/stack/plan/removals";
import type { Removal } from "@/lib/stack/plan/step";
import { wakeUp } from "@/lib/stack/sleep/switch";
import { ownerLabels, type Stack } from "@/lib/stack/stack";
import { keepClaims } from "./keep-claims";

export interface Pruning {
  cluster: Cluster;
  stack: Stack;
  teardown: boolean;
  /** Receives the key of each object that is no longer ours, and whether it is being deleted. */
  done: Map<string, "deleted" | "released">;
}

async function relabel(
  cluster: Cluster,
  stack: Stack,
  live: KubeObject,
  labels: Record<string, string | null>,
  annotations?: Record<string, null>,
): Promise<void> {
  await changeOwner(cluster, stack, live, (preconditions) =>
    cluster.patch(
      refOf(live),
      "merge",
      { metadata: { ...preconditions, labels, annotations } },
      { manager: "offshoot-inventory" },
    ),
  ).catch(unless(404, 409));
}

/** Labels the objects that join the inventory without being applied. */
export async function enlist(cluster: Cluster, stack: Stack, removals: Removal[]): Promise<void> {
  const joining = removals.filter(({ enlists, does }) => enlists && does !== "forget");
  await inParallel(joining, ({ live }) => relabel(cluster, stack, live, ownerLabels(stack)));
}

async function remove(pruning: Pruning, { does, entry, live: previewed }: Removal): Promise<"deleted" | "released"> {
  const { cluster, stack, teardown } = pruning;
  if (does === "forget") return "released";
  if (does === "restore") {
    await restore(cluster, previewed, stack.patches[keyOf(entry)] ?? [], { manager: patchManager(stack), leave: true });
    return "released";
  }
  // The guards are asked again, because the apply may have taken a while.
  const live = await cluster.get(refOf(previewed));
  if (!live || !isEntered(live, { ...entry, uid: previewed.metadata.uid }, stack)) return "released";
  if (does === "release" || reasonNotToPrune(live, entry, stack)) {
    // Nobody could wake it once it is no longer ours.
    await wakeUp(cluster, live);
    const removed = Object.fromEntries(Object.keys(ownerLabels(stack)).map((name) => [name, null]));
    await relabel(cluster, stack, live, removed, live.metadata.annotations && { [annotationKeys.provenance]: null });
    return "released";
  }
  if (live.metadata.deletionTimestamp) return "deleted";
  await keepClaims(cluster, live);
  // In the foreground a workload stays until its pods are gone, which is what a teardown waits for.
  const foreground = teardown && Boolean(traitsOf(live).podTemplate?.length);
  await cluster.delete(refOf(live), { uid: live.metadata.uid ?? "" }, { foreground }).catch(unless(409));
  return "deleted";
}

/** Namespaced objects go first, and within that in the reverse of the order in which they are applied. */
function rounds(removals: Removal[]): Removal[][] {
  return [true, false].flatMap((namespaced) =>
    stages
      .toReversed()
      .map((stage) =>
        removals.filter(({ ref }) => Boolean(ref.namespace) === namespaced && traitsOf(ref).stage === stage),
      ),
  );
}

/** Carries out removals. It goes on past an object that may not be deleted, and gives a problem for each. */
export async function prune(pruning: Pruning, removals: Removal[]): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const round of rounds(removals.filter(({ does }) => does !== "hold"))) {
    await inParallel(round, async (removal) => {
      try {
        pruning.done.set(keyOf(removal.ref), await remove(pruning, removal));
      } catch (error) {
        if (isOutage(error)) throw error;
        problems.push(cannotDelete(removal.live, error));
      }
    });
  }
  return problems;
}
