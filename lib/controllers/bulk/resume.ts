import type { Context } from "@/lib/operations/context";
import { Informer } from "@/lib/live/informer";
import { bulkIdOf, RESUMABLE } from "@/lib/store/bulk";
import { withLease } from "@/lib/store/with-lease";
import { runBulk } from "./run";
import { leaseOf, readBulk } from "./stored";

const LOOK_MS = 3000;

async function takeUp(context: Context, id: string): Promise<void> {
  if (await context.store.isLocked(leaseOf(id))) return;
  await withLease(context, leaseOf(id), async (held, lost) => {
    // Another server may have taken it up and finished it in the meantime.
    const bulk = await readBulk(held, id).catch(() => undefined);
    if (bulk?.endedAt === null) await runBulk({ ...held, actor: { name: bulk.actor } }, bulk, lost);
  });
}

/** Carries on with the bulk actions of servers that have stopped, until the context's signal aborts. */
export function resumeBulks(context: Context, onError: (error: unknown) => void): void {
  const { cluster, store, signal } = context;
  const running = new Set<string>();
  const looking = new Set<string>();
  const look = (id: string): void => {
    if (looking.has(id)) return;
    looking.add(id);
    void takeUp(context, id)
      .catch((error: unknown) => signal.aborted || onError(error))
      .finally(() => looking.delete(id));
  };
  const informer = new Informer<string>(cluster, store.bulks.type, store.bulks.scope({ label: RESUMABLE }), {
    put: (stored) => {
      const id = bulkIdOf(stored);
      if (id) running.add(id);
      return id;
    },
    remove: (id) => running.delete(id),
    changed: () => undefined,
  });
  const timer = setInterval(() => running.forEach(look), LOOK_MS).unref();
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    informer.stop();
  });
}
