import type { Cluster } from "@/lib/kube/cluster";
import type { Transport } from "@/lib/kube/transport";
import { abandonable } from "@/lib/model/waiting";

interface Waiter {
  actor: string;
  left: Promise<void>;
}

/** For each connection and Lease, its holder and then those who wait. */
const queues = new WeakMap<Transport, Map<string, Set<Waiter>>>();

/**
 * Waits for this process's earlier requests for a Lease, and gives the function that unlocks. If each asked the
 * cluster by itself, an earlier deploy could come last and undo a later one.
 */
export async function acquireLocalLock(
  { transport, signal }: Cluster,
  lease: string,
  actor: string,
  onWait: (holder: string) => void,
): Promise<() => void> {
  const all = queues.get(transport) ?? new Map<string, Set<Waiter>>();
  const queue = all.get(lease) ?? new Set<Waiter>();
  const ahead = [...queue];
  let passOn = (): void => undefined;
  const waiter = { actor, left: new Promise<void>((resolve) => (passOn = resolve)) };
  queues.set(transport, all.set(lease, queue.add(waiter)));
  const leave = (): void => {
    if (queue.delete(waiter) && queue.size === 0) all.delete(lease);
    passOn();
  };
  if (!ahead[0]) return leave;
  try {
    onWait(ahead[0].actor);
    await abandonable(Promise.all(ahead.map(({ left }) => left)), signal);
    return leave;
  } catch (error) {
    leave();
    throw error;
  }
}
