import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { groupKind, refOf, type KubeObject } from "@/lib/kube/object";
import { numberAt, textAt } from "@/lib/kube/path";
import { refuse } from "@/lib/model/error";
import { CLAIM } from "@/lib/stack/plan/claims";
import { waitUntil } from "./wait";

const POLICY = "persistentVolumeClaimRetentionPolicy";

/** Before a StatefulSet is deleted: a retention policy of Delete makes it its claims' owner, and they would go with it. */
export async function keepClaims(cluster: Cluster, set: KubeObject): Promise<void> {
  if (groupKind(set) !== "StatefulSet.apps") return;
  const { uid, namespace } = set.metadata;
  let generation = 0;
  if (textAt(set, ["spec", POLICY, "whenDeleted"]) === "Delete") {
    const retain = { metadata: { uid }, spec: { [POLICY]: { whenDeleted: "Retain", whenScaled: "Retain" } } };
    const patched = await cluster.patch(refOf(set), "merge", retain, { manager: "offshoot-retain" }).catch(unless(404));
    generation = patched?.metadata.generation ?? 0;
  }

  const safe = await waitUntil(cluster, 60_000, async () => {
    // Until its controller has seen the new policy, it would put the ownership back.
    if (generation > (numberAt(await cluster.get(refOf(set)), ["status", "observedGeneration"]) ?? 0)) return false;
    const claims = await cluster.list(CLAIM, { namespace });
    const owned = claims.filter(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.uid === uid));
    for (const claim of owned) {
      const { resourceVersion, ownerReferences = [] } = claim.metadata;
      const metadata = { resourceVersion, ownerReferences: ownerReferences.filter((owner) => owner.uid !== uid) };
      await cluster.patch(refOf(claim), "merge", { metadata }, { manager: "offshoot-retain" }).catch(unless(404, 409));
    }
    return owned.length === 0;
  });
  if (safe) return;
  const message = `StatefulSet/${set.metadata.name} still owns its claims, so it was not deleted: they would have gone with it.`;
  const fix = "Check that the cluster's controller manager is running, and deploy again.";
  refuse("conflict", "claims-at-risk", message, fix);
}
