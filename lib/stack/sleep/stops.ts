import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { isCustom } from "@/lib/kube/kinds";
import { groupKind, groupOf, type KubeObject } from "@/lib/kube/object";
import { mapAt, textAt } from "@/lib/kube/path";
import { endOfJob } from "@/lib/stack/plan/jobs";
import { ASLEEP } from "./awake";

/** A field, and the value with which an object runs no pods. */
export interface SleepPatch {
  path: string[];
  value: unknown;
}

const noReplicas: SleepPatch = { path: ["spec", "replicas"], value: 0 };
const suspended: SleepPatch = { path: ["spec", "suspend"], value: true };
const paused: SleepPatch = { path: ["metadata", "annotations", "autoscaling.keda.sh/paused"], value: "true" };
const WHEN_SCALED = ["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"];
const NODE_SELECTOR = ["spec", "template", "spec", "nodeSelector"];

/** A HorizontalPodAutoscaler needs no rule: it leaves a workload at zero alone. */
const rules: Record<string, (live: KubeObject) => SleepPatch[]> = {
  "Deployment.apps": () => [noReplicas],
  "ReplicaSet.apps": () => [noReplicas],
  ReplicationController: () => [noReplicas],
  "StatefulSet.apps": (live) =>
    textAt(live, WHEN_SCALED) === "Delete" ? [noReplicas, { path: WHEN_SCALED, value: "Retain" }] : [noReplicas],
  // No node has this label.
  "DaemonSet.apps": (live) => [{ path: NODE_SELECTOR, value: { ...mapAt(live, NODE_SELECTOR), [ASLEEP]: "true" } }],
  "CronJob.batch": () => [suspended],
  "Job.batch": (live) => (endOfJob(live) ? [] : [suspended]),
  "ScaledObject.keda.sh": () => [paused],
  "ScaledJob.keda.sh": () => [paused],
};

/** It would scale a workload up again, so it stops before the workloads and starts after them. */
export function isScaler(object: KubeObject): boolean {
  return groupOf(object.apiVersion) === "keda.sh";
}

/** Only a custom kind's definition tells which field its scale subresource stands for. */
async function scaleStops(cluster: Cluster, live: KubeObject): Promise<SleepPatch[]> {
  const [group, version] = live.apiVersion.split("/");
  const name = `${(await cluster.discovery.find(live))?.plural}.${group}`;
  const definition = await cluster
    .get({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", name })
    .catch(unless(403));
  const path = textAt(definition, ["spec", "versions", { name: version }, "subresources", "scale", "specReplicasPath"]);
  return path ? [{ path: path.split(".").slice(1), value: 0 }] : [];
}

export async function stopsOf(cluster: Cluster, live: KubeObject): Promise<SleepPatch[]> {
  return rules[groupKind(live)]?.(live) ?? (isCustom(live) ? scaleStops(cluster, live) : []);
}

export function maySleep(type: { apiVersion: string; kind: string }): boolean {
  return groupKind(type) in rules || isCustom(type);
}
