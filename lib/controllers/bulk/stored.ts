import type { Context } from "@/lib/operations/context";
import type { BulkAction } from "@/lib/model/bulk";
import { OffshootError } from "@/lib/model/error";
import type { StoredBulk } from "@/lib/store/bulk";

const KEPT = 20;

/** No environment has this name, so it can be the name of a Lease beside theirs. */
export const leaseOf = (id: string): string => `bulk.${id}`;

export async function readBulk({ store }: Context, id: string): Promise<StoredBulk> {
  const bulk = /^[0-9a-f]{12}$/.test(id) ? await store.bulks.read(id) : undefined;
  if (bulk) return bulk;
  throw noSuchBulk(id);
}

export function noSuchBulk(id: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-bulk-action",
    message: `There is no bulk action ${JSON.stringify(id.slice(0, 50))}.`,
    fix: `Only the last ${KEPT} are kept. The activity has what was done to each environment.`,
  });
}

/** Newest first. */
export async function listBulks({ store }: Context): Promise<StoredBulk[]> {
  return (await store.bulks.list()).sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}

/** Also deletes the oldest, except those that a server has yet to finish. */
export async function createBulk(context: Context, bulk: StoredBulk): Promise<void> {
  const { bulks } = context.store;
  for (const old of (await listBulks(context)).slice(KEPT - 1)) {
    if (!old.served || old.endedAt !== null) await bulks.update(old.id, () => undefined);
  }
  await bulks.update(bulk.id, () => bulk);
}

export function presentBulk({ id, type, actor, startedAt, endedAt, stopped, items }: StoredBulk): BulkAction {
  const counts = { queued: 0, working: 0, done: 0, skipped: 0, failed: 0 };
  for (const { state } of items) counts[state]++;
  return {
    id,
    type,
    actor,
    startedAt,
    endedAt,
    stopped,
    counts,
    items: items.map(({ stamp, reason, ...item }) => item),
  };
}
