import type { Context } from "@/lib/operations/context";
import { Informer } from "@/lib/live/informer";
import { WorkQueue } from "@/lib/model/work-queue";
import { bulkIdOf, RESUMABLE } from "@/lib/store/bulk";
import { withLease } from "@/lib/store/with-lease";
import { runBulk } from "./run";
import { leaseOf, readBulk } from "./stored";

const CHECK_MS = 3000;

/** Carries on with the bulk actions of servers that have stopped, until the context's signal aborts. */
export function resumeBulks(context: Context, onError: (error: unknown) => void): void {
  const { cluster, store, signal } = context;
  const running = new Set<string>();
  async function reconcile(id: string): Promise<number | undefined> {
    if (!running.has(id)) return undefined;
    if (await store.isLocked(leaseOf(id))) return CHECK_MS;
    await withLease(context, leaseOf(id), async (held, lost) => {
      // Another server may have taken it up and finished it in the meantime.
      const bulk = await readBulk(held, id).catch(() => undefined);
      if (bulk?.endedAt === null) await runBulk({ ...held, actor: { name: bulk.actor } }, bulk, lost);
    });
    return CHECK_MS;
  }
  const queue = new WorkQueue(reconcile, { signal, workers: Infinity, onError });
  const informer = new Informer<string>(cluster, store.bulks.type, store.bulks.scope({ label: RESUMABLE }), {
    put: (stored) => {
      const id = bulkIdOf(stored);
      if (id) running.add(id);
      if (id) queue.add(id, CHECK_MS);
      return id;
    },
    remove: (id) => running.delete(id),
    changed: () => undefined,
  });
  signal.addEventListener("abort", () => informer.stop());
}
