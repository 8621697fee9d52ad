import { holding, type Context } from "@/lib/operations/context";

const underWay = new Set<Promise<unknown>>();

/** For a server that stops: a Lease that it left behind would keep the next server waiting. */
export async function unlocked(): Promise<void> {
  await Promise.allSettled(underWay);
}

/** Does work under a Lease, so that one server at a time does it. No environment has a dot in its name. */
export function locked<Value>(
  context: Context,
  name: `${string}.${"sync" | "report"}`,
  work: (locked: Context) => Promise<Value>,
): Promise<Value> {
  async function hold(): Promise<Value> {
    context.signal.throwIfAborted();
    const lock = await context.store.lock(name, context.actor.name, () => undefined);
    try {
      return await work(holding(context, lock));
    } finally {
      await lock.release();
    }
  }
  const held: Promise<Value> = hold().finally(() => underWay.delete(held));
  underWay.add(held);
  return held;
}
