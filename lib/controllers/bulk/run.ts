import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { recordActivity } from "@/lib/operations/activity";
import { contextFor, type Context } from "@/lib/operations/context";
import { timestamp, type Progress } from "@/lib/model/service";
import { Lister } from "@/lib/stack/listing";
import type { Lock } from "@/lib/store/lease";
import { act, endingOfError, type Ending } from "./act";
import { isStopped, saveBulk, type StoredBulk } from "./stored";

const AT_ONCE = 4;
const SAVE_MS = 700;
/** With this, the results of the largest action fit into a ConfigMap. */
const LONGEST_DETAIL = 300;

export const isOpen = ({ state }: { state: string }): boolean => state === "queued" || state === "working";

/**
 * Carries out what is left of a bulk action, whose Lease the caller has taken. If the process stops or loses the
 * Lease, the rest stays as it is stored, for a server to take up.
 */
export async function runBulk(outer: Context, bulk: StoredBulk, lock: Lock): Promise<void> {
  const signal = AbortSignal.any([outer.signal, lock.signal]);
  setMaxListeners(0, signal);
  const context = contextFor(outer, outer.actor, signal);
  const lister = new Lister(context.cluster);
  const inTurn = pLimit(AT_ONCE);

  async function work(item: StoredBulk["items"][number]): Promise<void> {
    const note = ({ state, detail }: Ending): unknown =>
      signal.aborted || Object.assign(item, { state, detail: detail?.slice(0, LONGEST_DETAIL) });
    const report = (progress: Progress): unknown =>
      progress.type === "step" &&
      progress.step.name === "follow" &&
      note({ state: "working", detail: progress.step.detail });
    try {
      const acted = await inTurn(async () => {
        signal.throwIfAborted();
        bulk.stopped ||= await isStopped(context, bulk.id);
        if (bulk.stopped && item.state === "queued")
          return { state: "skipped", detail: "The action was stopped." } as const;
        note({ state: "working" });
        return act({ context: { ...context, report }, bulk, item, lister });
      });
      note(typeof acted === "function" ? await acted() : acted);
    } catch (error) {
      note(endingOfError(error, bulk.type));
    }
    if (item.state !== "skipped") return;
    recordActivity(context, item, { action: bulk.type, reason: bulk.reason, outcome: "skipped", detail: item.detail });
  }

  let saving: Promise<unknown> | undefined;
  // A save that fails is made up for by the next.
  const timer = setInterval(() => {
    saving ??= saveBulk(context, bulk)
      .catch(() => undefined)
      .finally(() => (saving = undefined));
  }, SAVE_MS);
  try {
    await Promise.all(bulk.items.filter(isOpen).map(work));
    clearInterval(timer);
    await saving;
    if (lock.signal.aborted) return;
    const endedAt = bulk.items.some(isOpen) ? null : timestamp(context.clock);
    await saveBulk({ ...context, cluster: context.cluster.briefly() }, { ...bulk, endedAt });
  } finally {
    await lock.release();
  }
}
