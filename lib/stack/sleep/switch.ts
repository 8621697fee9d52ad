import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { isMap, refOf, type KubeObject } from "@/lib/kube/object";
import { setAt, valueAt } from "@/lib/kube/path";
import { asAwake, ASLEEP, isAsleep, serializeAwakeState, SLEEP_MANAGER } from "./awake";
import { stopsOf } from "./stops";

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
