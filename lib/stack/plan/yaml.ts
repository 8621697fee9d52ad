import { valuesIn } from "@/lib/kube/json";
import type { KubeObject } from "@/lib/kube/object";
import { Unreadable } from "@/lib/manifests/limits";
import { printYaml } from "@/lib/manifests/yaml/print";
import { inYamlWorker } from "@/lib/manifests/yaml/thread";
import { mapInSlices } from "@/lib/model/time-slice";

/** Printing this many values takes some tens of milliseconds. */
const QUICK_VALUES = 10_000;

/** Each item's object as YAML, if it has one. Large ones are printed in a worker. */
export async function yamlOfEach<T>(
  items: readonly T[],
  objectOf: (item: T) => KubeObject | undefined,
  signal?: AbortSignal,
): Promise<(string | undefined)[]> {
  const large = new Map<number, string>();
  const texts = await mapInSlices(items.entries(), ([index, item]) => {
    const object = objectOf(item);
    if (!object || valuesIn(object) <= QUICK_VALUES) return object && printYaml(object);
    return void large.set(index, JSON.stringify(object));
  });
  if (large.size === 0) return texts;
  const printed = await inYamlWorker("print", [...large.values()], { signal }).catch((error: unknown) => {
    // JSON is YAML too.
    if (error instanceof Unreadable) return [...large.values()];
    throw error;
  });
  for (const [position, index] of [...large.keys()].entries()) texts[index] = printed[position];
  return texts;
}
