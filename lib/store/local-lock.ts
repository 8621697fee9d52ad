import type { Cluster } from "@/lib/kube/cluster";
import type { Transport } from "@/lib/kube/transport";
import { abandonable } from "@/lib/model/waiting";

interface Waiter {
  actor: string;
  left: Promise<void>;
  leave(): void;
  /** It has done its work, and its caller may have been answered, but the Lease has yet to be deleted. */
  isLeaving?: boolean;
}

/** For each connection and Lease, its holder and then those who wait. */
const queues = new WeakMap<Transport, Map<string, Set<Waiter>>>();

/** Waits for a release that this process has begun. */
export async function releaseEnded({ transport }: Cluster, lease: string): Promise<void> {
  const [holder] = queues.get(transport)?.get(lease) ?? [];
  if (holder?.isLeaving) await holder.left;
}

/**
 * Waits for this process's earlier requests for a Lease. If each asked the
 * cluster by itself, an earlier deploy could come last and undo a later one.
 */
export async function acquireLocalLock(
  { transport, signal }: Cluster,
  lease: string,
  actor: string,
  onWait: (holder: string) => void,
): Promise<Waiter> {
  const all = queues.get(transport) ?? new Map<string, Set<Waiter>>();
  const queue = all.get(lease) ?? new Set<Waiter>();
  const ahead = [...queue];
  let passOn = (): void => undefined;
  const leave = (): void => {
    if (queue.delete(waiter) && queue.size === 0) all.delete(lease);
    passOn();
  };
  const waiter: Waiter = { actor, leave, left: new Promise((resolve) => (passOn = resolve)) };
  queues.set(transport, all.set(lease, queue.add(waiter)));
  if (ahead.length === 0) return waiter;
  try {
    const holder = ahead.find(({ isLeaving }) => !isLeaving);
    if (holder) onWait(holder.actor);
    await abandonable(Promise.all(ahead.map(({ left }) => left)), signal);
    return waiter;
  } catch (error) {
    leave();
    throw error;
  }
}
