import { labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { isUnreadableRecord } from "@/lib/operations/records";
import type { Stack } from "@/lib/stack/stack";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Store } from "@/lib/store/store";

/** Whether another environment holds an object. Labels that no record backs are a copy or a leftover. */
export function foreignOwnerCheck(store: Store, stack: Stack): (live: KubeObject) => Promise<boolean> {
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
      return record?.id === id && record.inventory.some((entry) => keyOf(entry) === keyOf(refOf(live)));
    } catch (error) {
      if (isUnreadableRecord(error)) return true;
      throw error;
    }
  };
}
