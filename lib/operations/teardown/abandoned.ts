import { holding, type Context } from "@/lib/operations/context";
import { isUnreadableRecord } from "@/lib/operations/records";
import { labelKeys } from "@/lib/kube/labels";
import { inParallel } from "@/lib/stack/concurrency";
import { LEASE, looksHeld } from "@/lib/store/lease";

async function tidy(context: Context, name: string): Promise<void> {
  const lock = await context.store.lock(name, context.actor.name, () => undefined);
  try {
    await holding(context, lock).store.dropUnrecordedRevision(name);
  } catch (error) {
    // Nothing is known of the revisions of a record that cannot be read, so they stay.
    if (!isUnreadableRecord(error)) throw error;
  } finally {
    await lock.release();
  }
}

/**
 * Removes the Leases of dead processes, each with the revision that its holder stored and did not come to record. Gives
 * whether it saw any Lease: one that is held may be abandoned next, and a removal may have failed.
 */
export async function removeAbandoned(context: Context): Promise<boolean> {
  const options = { namespace: context.store.namespace, labelSelector: `${labelKeys.holds}=lease` };
  const leases = await context.cluster.list(LEASE, options);
  const abandoned = leases.filter((lease) => !looksHeld(lease));
  const names = abandoned.flatMap(({ metadata }) => metadata.labels?.[labelKeys.recordOf] ?? []);
  await inParallel(names, (name) => tidy(context, name));
  return leases.length > 0;
}
