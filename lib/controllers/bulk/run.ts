import pLimit, { type LimitFunction } from "p-limit";
import { recordActivity } from "@/lib/operations/activity";
import { clusterNameOf, inCluster, requireAnswer } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { toOffshootError } from "@/lib/model/error";
import { timestamp, type Progress } from "@/lib/model/service";
import { Lister } from "@/lib/stack/listing";
import { isStopped, type StoredBulk } from "@/lib/store/bulk";
import type { Store } from "@/lib/store/store";
import { actOnItem, endingOfError, type ItemOutcome } from "./act";

const AT_ONCE = 4;
const SAVE_MS = 700;
/** With this, the results of the largest action fit into a ConfigMap. */
const LONGEST_DETAIL = 300;

export const isOpen = ({ state }: { state: string }): boolean => state === "queued" || state === "working";

/** A stop comes from any process, and all else from the holder of the Lease. */
function save(store: Store, bulk: StoredBulk): Promise<unknown> {
  return store.bulks.update(bulk.id, (stored) => stored && { ...bulk, stopped: stored.stopped });
}

/**
 * Carries out what is left of a bulk action, under its Lease. If the process stops or loses the
 * Lease, the rest stays as it is stored, for a server to take up.
 */
export async function runBulk(context: Context, bulk: StoredBulk, leaseLost: AbortSignal): Promise<void> {
  const { signal, store } = context;
  // Each cluster has its own turns, so that a slow one holds up no other.
  const lanes = new Map<string, { there: Context; lister: Lister; inTurn: LimitFunction }>();
  function laneOf(cluster: string = clusterNameOf(context)): NonNullable<ReturnType<typeof lanes.get>> {
    const there = inCluster(context, cluster);
    const lane = lanes.get(cluster) ?? { there, lister: new Lister(there.cluster), inTurn: pLimit(AT_ONCE) };
    lanes.set(cluster, lane);
    return lane;
  }

  async function work(item: StoredBulk["items"][number]): Promise<void> {
    const note = ({ state, detail }: ItemOutcome): unknown =>
      signal.aborted || Object.assign(item, { state, detail: detail?.slice(0, LONGEST_DETAIL) });
    const report = (progress: Progress): unknown =>
      // A rollout goes on reporting after its item is done.
      item.state === "working" &&
      progress.type === "step" &&
      progress.step.name === "follow" &&
      note({ state: "working", detail: progress.step.detail });
    let where = context;
    try {
      const { there, lister, inTurn } = laneOf(item.cluster);
      where = there;
      const acted = await inTurn(async () => {
        signal.throwIfAborted();
        bulk.stopped ||= isStopped(await store.bulks.metadata(bulk.id));
        if (bulk.stopped && item.state === "queued")
          return { state: "skipped", detail: "The action was stopped." } as const;
        await requireAnswer(there);
        const resumed = item.state === "working";
        note({ state: "working" });
        // With the key, a server that takes the action up does nothing twice.
        const idempotencyKey = bulk.served ? `bulk.${bulk.id}` : undefined;
        return actOnItem({
          context: { ...there, report, actor: { ...context.actor, idempotencyKey } },
          bulk,
          item,
          lister,
          resumed,
        });
      });
      note(typeof acted === "function" ? await acted() : acted);
    } catch (error) {
      // A server that is stopping starts nothing more, and leaves the rest to the next one.
      const isLeft = toOffshootError(error).code === "server-unavailable";
      note(isLeft ? { state: "queued" } : endingOfError(error, bulk.type));
    }
    if (item.state !== "skipped") return;
    recordActivity(where, item, { action: bulk.type, reason: bulk.reason, outcome: "skipped", detail: item.detail });
  }

  let saving: Promise<unknown> | undefined;
  // A save that fails is made up for by the next.
  const timer = setInterval(() => {
    saving ??= save(store, bulk)
      .catch(() => undefined)
      .finally(() => (saving = undefined));
  }, SAVE_MS);
  await Promise.all(bulk.items.filter(isOpen).map(work)).finally(() => clearInterval(timer));
  await saving;
  if (leaseLost.aborted) return;
  const endedAt = bulk.items.some(isOpen) ? null : timestamp(context.clock);
  await save(store.briefly(), { ...bulk, endedAt });
}
