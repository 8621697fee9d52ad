import { setMaxListeners } from "node:events";
import type { Cluster } from "@/lib/kube/cluster";
import type { Lock } from "./lease";
import type { Store } from "./store";

interface Holder {
  cluster: Cluster;
  store: Store;
  signal: AbortSignal;
  actor: { name: string };
}

const underWay = new Set<Promise<unknown>>();

/** For a server that stops: a Lease that it left behind would keep the next server waiting. */
export async function leasesReleased(): Promise<void> {
  await Promise.allSettled(underWay);
}

/** A copy of the context whose requests also end when the Lease is lost. */
function holding<Context extends Holder>(context: Context, lock: Lock): Context {
  const signal = AbortSignal.any([context.signal, lock.signal]);
  setMaxListeners(0, signal);
  const { cluster, store } = context;
  return { ...context, cluster: cluster.until(signal, lock.fence), store: store.until(signal, lock.fence), signal };
}

/**
 * Waits for a Lease, does `work` under it and releases it. `name` is an environment's, or has a dot, which no
 * environment's has. `lost` aborts only if the Lease is lost, and not when the context ends.
 */
export function withLease<Context extends Holder, Value>(
  context: Context,
  name: string,
  work: (held: Context, lost: AbortSignal) => Promise<Value>,
  onWait: (holder: string) => void = () => undefined,
): Promise<Value> {
  async function hold(): Promise<Value> {
    context.signal.throwIfAborted();
    const lock = await context.store.lock(name, context.actor.name, onWait);
    try {
      return await work(holding(context, lock), lock.signal);
    } finally {
      await lock.release();
    }
  }
  const held: Promise<Value> = hold().finally(() => underWay.delete(held));
  underWay.add(held);
  return held;
}
