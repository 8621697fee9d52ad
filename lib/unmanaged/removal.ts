import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "@/lib/kube/cluster";
import { KEEP_KEYS } from "@/lib/kube/keep";
import { stages, traitsOf } from "@/lib/kube/kinds";
import { labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { toOffshootError, refuse } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import { inParallel, retryOnConflict } from "@/lib/stack/concurrency";
import { fingerprint } from "./discovered";

/** Whether an object still has the version, labels, marks and owners that its review saw. */
function isAsReviewed(live: KubeObject, reviewed: KubeObject): boolean {
  const ownershipOf = (object: KubeObject): unknown[] => {
    const { labels, annotations, ownerReferences } = object.metadata;
    const ours = Object.entries(annotations ?? {}).filter(
      ([key]) => key.startsWith("offshoot.dev/") || KEEP_KEYS.has(key),
    );
    // A retention policy gives a claim its owner while its StatefulSet goes.
    return [fingerprint(object), labels, ours, object.kind === "PersistentVolumeClaim" ? [] : ownerReferences];
  };
  return isDeepStrictEqual(ownershipOf(live), ownershipOf(reviewed));
}

/** The request names the very version that was judged, so nothing can adopt the object in between. */
async function deleteAsReviewed(cluster: Cluster, reviewed: KubeObject): Promise<void> {
  // In the foreground a workload stays until its pods are gone, which is what a teardown waits for.
  const foreground = Boolean(traitsOf(reviewed).podTemplate?.length);
  const remove = async (live: KubeObject): Promise<void> => {
    const { uid = "", resourceVersion, deletionTimestamp } = live.metadata;
    if (deletionTimestamp) return;
    if (isAsReviewed(live, reviewed)) return cluster.delete(refOf(live), { uid, resourceVersion }, { foreground });
    refuse("conflict", "changed-since", "It was changed during the teardown.", "Preview the teardown again.");
  };
  await retryOnConflict(cluster, reviewed, remove, reviewed);
}

/** Workloads go before what they read. It goes on past a refusal, but stops if somebody is deploying. */
export async function removeAll(cluster: Cluster, deletions: readonly KubeObject[]): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const stage of stages.toReversed()) {
    const round = deletions.filter((object) => traitsOf(object).stage === stage);
    await inParallel(round, (object) =>
      deleteAsReviewed(cluster, object).catch((error: unknown) => {
        const { code, message, fix } = toOffshootError(error);
        const label = labelOf(object);
        problems.push(problem({ code, object: label, message: `${label} was not deleted. ${message}`, fix }));
      }),
    );
    if (cluster.signal?.aborted || problems.some(({ code }) => code === "changed-since")) break;
  }
  return problems;
}

/** Those of the objects that the cluster still has, as it has them now. */
export async function remainsOf(cluster: Cluster, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const live = await inParallel(objects, (object) => cluster.get(refOf(object)));
  return live.flatMap((object, index) =>
    object && object.metadata.uid === objects[index]?.metadata.uid ? object : [],
  );
}
