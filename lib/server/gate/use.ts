import { WorkQueue } from "@/lib/model/work-queue";
import type { Context } from "@/lib/operations/context";
import { noteOpened, untilOpenedIsDue } from "@/lib/operations/lifetime/opened";
import { isLive } from "@/lib/store/record";

/** Gives the function to call for each admitted request. The last one is stored once the record may be written again. */
export function recordUse(context: Context, onError: (error: unknown, name: string) => void): (name: string) => void {
  const { index, clock, signal } = context;
  const unstored = new Map<string, number>();

  async function reconcile(name: string): Promise<number | undefined> {
    const at = unstored.get(name) ?? 0;
    let head = index?.view(name)?.head;
    if (head && isLive(head) && untilOpenedIsDue(head, at, clock.now()) === 0)
      head = await noteOpened(context, name, at);
    const wait = head && isLive(head) ? untilOpenedIsDue(head, unstored.get(name) ?? 0, clock.now()) : undefined;
    if (wait === undefined) unstored.delete(name);
    return wait;
  }

  const queue = new WorkQueue(reconcile, { signal, workers: 4, onError });
  return (name) => {
    const isQueued = unstored.has(name);
    unstored.set(name, clock.now());
    if (!isQueued) queue.add(name);
  };
}
