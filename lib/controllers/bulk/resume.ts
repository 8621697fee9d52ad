import { contextFor, type Context } from "@/lib/operations/context";
import { Informer } from "@/lib/live/informer";
import { CONFIG_MAP } from "@/lib/live/record-informer";
import { runBulk } from "./run";
import { leaseOf, readBulk, RESUMABLE } from "./stored";

const LOOK_MS = 3000;

async function takeUp(context: Context, id: string): Promise<void> {
  const { store, signal } = context;
  if (await store.isLocked(leaseOf(id))) return;
  const lock = await store.lock(leaseOf(id), context.actor.name, () => undefined);
  // Another server may have taken it up and finished it in the meantime.
  const bulk = await readBulk(context, id).catch(() => undefined);
  if (!bulk || bulk.endedAt !== null) return lock.release();
  await runBulk(contextFor(context, { name: bulk.actor }, signal), bulk, lock);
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
  const informer = new Informer<string>(
    cluster,
    CONFIG_MAP,
    { namespace: store.namespace, labelSelector: RESUMABLE },
    {
      put: ({ metadata }) => {
        const id = /^offshoot-bulk-(\w+)$/.exec(metadata.name)?.[1];
        if (id) running.add(id);
        return id;
      },
      remove: (id) => running.delete(id),
      changed: () => undefined,
    },
  );
  const timer = setInterval(() => running.forEach(look), LOOK_MS).unref();
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    informer.stop();
  });
}
