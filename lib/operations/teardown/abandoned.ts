import type { Context } from "@/lib/operations/context";
import { isUnreadableRecord } from "@/lib/operations/records";
import { inParallel } from "@/lib/stack/concurrency";
import { withLease } from "@/lib/store/with-lease";

async function removeLease(context: Context, name: string): Promise<void> {
  try {
    await withLease(context, name, ({ store }) => store.revisions.dropUnrecorded(name));
  } catch (error) {
    // Nothing is known of the revisions of a record that cannot be read, so they stay.
    if (!isUnreadableRecord(error)) throw error;
  }
}

/**
 * Removes the Leases of dead processes, each with the revision that its holder stored and did not come to record. Gives
 * whether it saw any Lease: one that is held may be abandoned next, and a removal may have failed.
 */
export async function removeAbandoned(context: Context): Promise<boolean> {
  const leases = await context.store.leases();
  const abandoned = leases.filter(({ held }) => !held);
  await inParallel(abandoned, ({ name }) => removeLease(context, name));
  return leases.length > 0;
}
