import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, unless } from "@/lib/kube/errors";
import { isMap, refOf, type KubeObject, groupKind, groupOf } from "@/lib/kube/object";
import { setAt, valueAt, mapAt, textAt } from "@/lib/kube/path";
import { isCustom } from "@/lib/kube/kinds";
import { endOfJob } from "@/lib/stack/plan/jobs";
import { asAwake, ASLEEP, isAsleep, serializeAwakeState, SLEEP_MANAGER } from "./awake";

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

async function stopsOf(cluster: Cluster, live: KubeObject): Promise<SleepPatch[]> {
  return rules[groupKind(live)]?.(live) ?? (isCustom(live) ? scaleStops(cluster, live) : []);
}

export function maySleep(type: { apiVersion: string; kind: string }): boolean {
  return groupKind(type) in rules || isCustom(type);
}

function mergePatch(from: unknown, to: unknown): unknown {
  if (!isMap(from) || !isMap(to)) return to ?? null;
  const keys = [...new Set([...Object.keys(from), ...Object.keys(to)])];
  const changed = keys.filter((key) => !isDeepStrictEqual(from[key], to[key]));
  return Object.fromEntries(changed.map((key) => [key, mergePatch(from[key], to[key])]));
}

/** Fails with 409 if `live` is no longer the newest version. */
async function write(cluster: Cluster, live: KubeObject, target: KubeObject): Promise<KubeObject> {
  if (isDeepStrictEqual(live, target)) return live;
  const patch = mergePatch(live, target);
  setAt(patch, ["metadata", "resourceVersion"], live.metadata.resourceVersion);
  return cluster.patch(refOf(live), "merge", patch, { manager: SLEEP_MANAGER });
}

/** Controllers write all the time, and an autoscaler may change the very number that is being saved. */
async function onNewest(
  cluster: Cluster,
  known: KubeObject,
  change: (live: KubeObject) => Promise<KubeObject>,
): Promise<KubeObject | undefined> {
  let live: KubeObject | undefined = known;
  for (let attempt = 1; live && live.metadata.uid === known.metadata.uid; attempt++) {
    try {
      return await change(live);
    } catch (error) {
      if (!hasStatus(error, 404, 409) || attempt === 30) throw error;
      live = await cluster.get(refOf(known));
    }
  }
  return undefined;
}

/** Stops an object's pods. Doing it again keeps what was saved the first time. */
export function putToSleep(cluster: Cluster, known: KubeObject): Promise<KubeObject | undefined> {
  return onNewest(cluster, known, async (live) => {
    const awake = asAwake(live);
    const stops = (await stopsOf(cluster, awake)).filter(
      ({ path, value }) => !isDeepStrictEqual(valueAt(awake, path), value),
    );
    if (stops.length === 0) return live;
    const asleep = structuredClone(live);
    for (const { path, value } of stops) setAt(asleep, path, value);
    const paths = stops.map(({ path }) => path);
    setAt(asleep, ["metadata", "annotations", ASLEEP], serializeAwakeState(awake, paths));
    return write(cluster, live, asleep);
  });
}

/** Whoever changes a field becomes its owner, so the values go back in one request and the owners in a second. */
export function wakeUp(cluster: Cluster, known: KubeObject): Promise<KubeObject | undefined> {
  return onNewest(cluster, known, async (live) => {
    if (!isAsleep(live)) return live;
    const values = asAwake(live);
    values.metadata.managedFields = live.metadata.managedFields;
    setAt(values, ["metadata", "annotations", ASLEEP], live.metadata.annotations?.[ASLEEP]);
    const running = await write(cluster, live, values);
    return write(cluster, running, asAwake(running));
  });
}
