import { contextFor, type Context } from "@/lib/environments/context";

/** Does work under a Lease, so that one server at a time does it. No environment has a dot in its name. */
export async function locked<Value>(
  context: Context,
  name: `${string}.${"sync" | "report"}`,
  work: (locked: Context) => Promise<Value>,
): Promise<Value> {
  const lock = await context.store.lock(name, context.actor.name, () => undefined);
  try {
    return await work(contextFor(context, context.actor, AbortSignal.any([context.signal, lock.signal])));
  } finally {
    await lock.release();
  }
}
