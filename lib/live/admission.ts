import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/kube/cluster";
import { statusOf } from "@/lib/kube/errors";
import type { KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import { toOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import type { LookupResult } from "@/lib/rollout/lookup";

/** A quota's usage follows the end of a pod by a moment. */
const QUOTA_LAG_MS = 1000;

/** The pod that a workload's controller would ask for. */
function podOf(workload: KubeObject): KubeObject {
  const { name, namespace, uid = "" } = workload.metadata;
  const spec = mapAt(workload, ["spec", "template", "spec"]);
  const claims = itemsAt(workload, ["spec", "volumeClaimTemplates"]).map((claim) => {
    const volume = textAt(claim, ["metadata", "name"]);
    return { name: volume, persistentVolumeClaim: { claimName: `${volume}-${name}-0` } };
  });
  const volumes = itemsAt(spec, ["volumes"]).filter((volume) => !claims.some((claim) => claim.name === volume.name));
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      ...mapAt(workload, ["spec", "template", "metadata"]),
      name: `${name.slice(0, 50).replace(/[.-]+$/, "")}-dry-run`,
      namespace,
      ownerReferences: [{ apiVersion: workload.apiVersion, kind: workload.kind, name, uid, controller: true }],
    },
    spec: { ...spec, volumes: [...volumes, ...claims] },
  };
}

async function refusalOf(cluster: Cluster, pod: KubeObject): Promise<string | null> {
  try {
    await cluster.create(pod, { dryRun: true });
    return null;
  } catch (error) {
    const status = statusOf(error);
    const { code } = toOffshootError(error);
    const aboutThePod = code === "cluster-refused" || status?.message.includes("webhook");
    if (!status || !aboutThePod) throw error;
    return status.message;
  }
}

async function hasTerminatingPods(cluster: Cluster, namespace: string | undefined): Promise<boolean> {
  for await (const { items } of cluster.pages({ apiVersion: "v1", kind: "Pod" }, { namespace })) {
    if (items.some(({ metadata }) => metadata.deletionTimestamp)) return true;
  }
  return false;
}

/** Whether a workload's pod would be admitted now. One dry run covers quotas, limits, policies and webhooks. */
export async function tryAdmission(cluster: Cluster, ref: ObjectRef): Promise<LookupResult> {
  const workload = await cluster.get(ref);
  if (!workload) return { type: "unknown", reason: `${ref.kind}/${ref.name} is gone.` };
  const pod = podOf(workload);
  const first = await refusalOf(cluster, pod);
  if (!first?.includes("exceeded quota")) return { type: "admission", refusal: first, terminating: false };
  if (await hasTerminatingPods(cluster, ref.namespace)) return { type: "admission", refusal: first, terminating: true };
  await sleep(QUOTA_LAG_MS, undefined, { signal: cluster.signal });
  const refusal = await refusalOf(cluster, pod);
  return { type: "admission", refusal, terminating: await hasTerminatingPods(cluster, ref.namespace) };
}
