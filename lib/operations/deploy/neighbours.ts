import { labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { isUnreadableRecord } from "@/lib/operations/records";
import type { Stack } from "@/lib/stack/stack";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Context } from "@/lib/operations/context";
import { wasWrittenByOffshoot } from "@/lib/stack/leftover";

/**
 * Whether another environment holds an object. Labels that no record backs are a copy or a leftover, and through a
 * server a leftover keeps its objects.
 */
export function foreignOwnerCheck(
  { store, served }: Pick<Context, "store" | "served">,
  stack: Stack,
): (live: KubeObject) => Promise<boolean> {
  const records = new Map<string, Promise<EnvironmentRecord | undefined>>();
  return async (live) => {
    const {
      [labelKeys.id]: id,
      [labelKeys.environment]: name,
      [labelKeys.control]: control,
    } = live.metadata.labels ?? {};
    if (!id || !name || id === stack.id) return false;
    // Another installation's records are not ours to read.
    if (control !== undefined && control !== stack.controlNamespace) return true;
    if (!records.has(name)) records.set(name, store.read(name));
    try {
      const record = await records.get(name);
      if (record?.id !== id) return served && wasWrittenByOffshoot(live);
      return record.inventory.some((entry) => keyOf(entry) === keyOf(refOf(live)));
    } catch (error) {
      if (isUnreadableRecord(error)) return true;
      throw error;
    }
  };
}
