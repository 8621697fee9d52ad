import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/kube/cluster";
import { groupKind, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import { refuse } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";
import { entriesOf, isOurEntry } from "@/lib/stack/fields/managers";
import { fillerOf } from "@/lib/stack/promised";

/** Polls with a growing pause until `check` gives true. Gives false if the time is up first. */
export async function waitUntil(
  cluster: Cluster,
  milliseconds: number,
  check: () => Promise<boolean>,
): Promise<boolean> {
  const deadline = performance.now() + milliseconds;
  for (let pause = 25; !(await check()); pause = Math.min(pause * 1.5, 500)) {
    if (performance.now() >= deadline) return false;
    await sleep(pause, undefined, { signal: cluster.signal });
  }
  return true;
}

export async function waitUntilGone(cluster: Cluster, old: KubeObject, milliseconds: number): Promise<void> {
  let finalizers: string[] = [];
  const gone = await waitUntil(cluster, milliseconds, async () => {
    const live = await cluster.get(refOf(old));
    finalizers = live?.metadata.finalizers ?? [];
    return live?.metadata.uid !== old.metadata.uid;
  });
  if (gone) return;
  const message = `The old ${labelOf(old)} has not gone${finalizers.length > 0 ? `: it is held by the finalizer ${enumerate(finalizers)}` : ""}.`;
  const fix = "Look at the controller that should release it, and deploy again when it is gone.";
  refuse("conflict", "still-there", message, fix);
}

async function isEstablished(cluster: Cluster, definition: KubeObject): Promise<boolean> {
  const kind = textAt(definition, ["spec", "names", "kind"]) ?? "";
  const group = textAt(definition, ["spec", "group"]);
  const served = itemsAt(definition, ["spec", "versions"]).filter((version) => version.served === true);
  const found = served.map(({ name }) => cluster.discovery.find({ apiVersion: `${group}/${String(name)}`, kind }));
  return (await Promise.all(found)).every(Boolean);
}

async function isFilled(cluster: Cluster, applied: KubeObject): Promise<boolean> {
  const live = await cluster.get(refOf(applied));
  return !live || entriesOf(live).some((entry) => !isOurEntry(entry) && entry.fieldsV1?.["f:data"] !== undefined);
}

/** Some objects take effect only when a controller has seen them, and later stages rely on that. */
export async function waitUntilEffective(cluster: Cluster, applied: KubeObject): Promise<void> {
  switch (groupKind(applied)) {
    case "CustomResourceDefinition.apiextensions.k8s.io":
      await waitUntil(cluster, 30_000, () => isEstablished(cluster, applied));
      return;
    case "Secret":
    case "ConfigMap":
      // A pod that takes all the keys that there are would start without those that are yet to come.
      if (fillerOf(applied)) await waitUntil(cluster, 10_000, () => isFilled(cluster, applied));
      return;
    case "ResourceQuota":
      if (!mapAt(applied, ["spec", "hard"])) return;
      await waitUntil(cluster, 10_000, async () =>
        Boolean(mapAt(await cluster.get(refOf(applied)), ["status", "hard"])),
      );
      return;
  }
}
