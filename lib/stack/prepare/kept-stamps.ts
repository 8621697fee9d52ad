import { podTemplatePath } from "@/lib/kube/kinds";
import { annotationKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { mapAt, setAt, textAt, type Path } from "@/lib/kube/path";
import { has } from "@/lib/stack/fields/field-set";
import { entriesOf, isOurEntry } from "@/lib/stack/fields/managers";
import type { Stack } from "@/lib/stack/stack";
import type { Desired } from "./prepare";
import { configStamp } from "./stamps";

type ByKey = ReadonlyMap<string, KubeObject>;

function stampPath(object: KubeObject, stamp: string): Path {
  return [...(podTemplatePath(object) ?? []), "metadata", "annotations", stamp];
}

/** How often an environment was redeployed, as the commit stamps of its live workloads say. */
export function redeploysIn(live: ByKey): number {
  const stamps = [...live.values()].map((object) => textAt(object, stampPath(object, annotationKeys.commitStamp)));
  return Math.max(0, ...stamps.map((stamp) => Number(/\.(\d{1,9})$/.exec(stamp ?? "")?.[1] ?? 0)));
}

/** A live ConfigMap or Secret without the keys that others have added. */
function asApplied(live: KubeObject): KubeObject {
  const ours = entriesOf(live).find(isOurEntry)?.fieldsV1;
  const own = (field: string): object =>
    Object.fromEntries(
      Object.entries(mapAt(live, [field]) ?? {}).filter(([name]) => has(ours, [`f:${field}`, `f:${name}`])),
    );
  return { ...live, data: own("data"), binaryData: own("binaryData") };
}

/**
 * The stack with a `stamp` for each workload whose config stamp was made with a key that is lost, and whose ConfigMaps and
 * Secrets stay as they are.
 */
export function withLiveStamps(stack: Stack, desired: Desired[], live: ByKey, key: string): Stack {
  const wanted = new Map(desired.map(({ object }) => [keyOf(refOf(object)), object]));
  const applied = new Map([...live].filter(([name]) => wanted.has(name)).map(([name, one]) => [name, asApplied(one)]));
  const inventory = new Map(stack.inventory);
  for (const [name, object] of wanted) {
    const path = stampPath(object, annotationKeys.configStamp);
    const [entry, computed, kept] = [inventory.get(name), textAt(object, path), textAt(live.get(name), path)];
    if (!entry || !computed || !kept || computed === kept) continue;
    if (configStamp(object, wanted, key) === configStamp(object, applied, key))
      inventory.set(name, { ...entry, stamp: { computed, kept } });
  }
  return { ...stack, inventory };
}

/** Gives each workload the stamp that its inventory entry keeps, in place, for as long as its configuration is the same. */
export function keepStamps({ inventory }: Stack, desired: Desired[]): void {
  for (const { object } of desired) {
    const stamp = inventory.get(keyOf(refOf(object)))?.stamp;
    const path = stamp && stampPath(object, annotationKeys.configStamp);
    if (path && textAt(object, path) === stamp.computed) setAt(object, path, stamp.kept);
  }
}
