import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { traitsOf } from "@/lib/kube/kinds";
import { refOf } from "@/lib/kube/object";
import { keepClaims } from "@/lib/stack/apply/keep-claims";
import { waitUntilGone } from "@/lib/stack/apply/wait";
import { inParallel } from "@/lib/stack/concurrency";
import type { PlanStep } from "@/lib/stack/plan/step";

/** Deletes a reset's workloads and then its claims, and waits for both, so that no new pod can get an old volume. */
export async function wipe(cluster: Cluster, steps: PlanStep[], timeoutMs: number): Promise<void> {
  const objects = steps.flatMap(({ wipes, live }) => (wipes && live) || []);
  for (const holdsData of [false, true]) {
    const due = objects.filter((live) => Boolean(traitsOf(live).holdsData) === holdsData);
    await inParallel(due, async (live) => {
      // Only the plan says which claims go, and not a retention policy.
      await keepClaims(cluster, live);
      await cluster
        .delete(refOf(live), { uid: live.metadata.uid ?? "" }, { foreground: !holdsData })
        .catch(unless(409));
    });
    await inParallel(due, (live) => waitUntilGone(cluster, live, timeoutMs));
  }
}
