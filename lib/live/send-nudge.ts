import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { valueAt } from "@/lib/kube/path";
import type { Nudge } from "@/lib/rollout/assessment";

const JOB_TRACKING = "batch.kubernetes.io/job-tracking";
const TOUCHED = "offshoot.dev/touched";

async function replace(cluster: Cluster, nudge: Nudge): Promise<void> {
  const pod = await cluster.get(nudge);
  if (pod?.metadata.uid !== nudge.uid || pod.metadata.deletionTimestamp) return;
  const { labels, ownerReferences = [], finalizers = [], resourceVersion } = pod.metadata;
  if (!labels?.[labelKeys.environment] || !ownerReferences.some(({ controller }) => controller)) return;
  if (finalizers.includes(JOB_TRACKING)) {
    if (valueAt(pod, ["status", "phase"]) !== "Pending") return;
    // A Job counts a deleted pod as failed unless this finalizer is gone. Its controller deletes spare pods the same way.
    const metadata = { resourceVersion, finalizers: finalizers.filter((name) => name !== JOB_TRACKING) };
    await cluster.patch(nudge, "merge", { metadata });
  }
  await cluster.delete(nudge, { uid: nudge.uid });
}

/** Adds an annotation and removes it, since any change makes a controller or the kubelet try again at once. */
async function touch(cluster: Cluster, nudge: Nudge): Promise<void> {
  for (const value of ["true", null]) {
    const metadata = { uid: nudge.uid, annotations: { [TOUCHED]: value } };
    await cluster.patch(nudge, "merge", { metadata }, { manager: "offshoot-nudge" });
  }
}

/** An object that has gone or changed meanwhile is left alone. */
export async function sendNudge(cluster: Cluster, nudge: Nudge): Promise<void> {
  await (nudge.action === "replace" ? replace(cluster, nudge) : touch(cluster, nudge)).catch(unless(404, 409, 422));
}
