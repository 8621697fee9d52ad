import { OffshootError } from "@/lib/model/error";
import { timestamp } from "@/lib/model/service";
import type { Context } from "@/lib/operations/context";
import { withWoken } from "@/lib/operations/sleep/woken";
import { stackOf } from "@/lib/operations/target";
import { wakeStack } from "@/lib/stack/sleep/sleep-stack";
import type { EnvironmentRecord } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";
import { removeHelpers } from "./helper-pods";

type Restorer = Pick<Context, "cluster" | "store" | "clock">;

/**
 * Undoes all that a copy did to its source: removes the helper pods, and starts what was stopped. The caller holds the
 * source's Lease. It is safe to repeat, and the record says that it is due until it has worked.
 */
export async function restoreSource({ cluster, store, clock }: Restorer, record: EnvironmentRecord): Promise<void> {
  const { name, id, copying, intent } = record;
  if (!copying) return;
  const starts = copying.stopped && intent === "running";
  const removing = removeHelpers(cluster, id, copying.namespaces);
  // The source is started even if a helper cannot be removed.
  await removing.catch(() => undefined);
  const woken = starts ? await wakeStack(cluster, stackOf(record, store.namespace)) : undefined;
  await removing;
  const [problem] = woken?.problems ?? [];
  if (problem) throw new OffshootError({ class: "conflict", ...problem, problems: woken?.problems });
  await store.update(name, (current) => {
    if (!woken) return { ...current, copying: undefined };
    const rollout = { ...withWoken(current, woken.objects).rollout, startedAt: timestamp(clock) };
    return { ...current, copying: undefined, rollout };
  });
}

/** For a copy whose process may have died. With `to`, only the copy for that clone is waited for and undone. */
export async function restoreAbandoned(context: Context, source: string, to?: string): Promise<void> {
  const { copying } = (await context.store.read(source)) ?? {};
  if (!copying || (to && copying.to !== to)) return;
  await withLease(context, source, async (locked) => {
    const record = await locked.store.read(source);
    if (record) await restoreSource(locked, record);
  });
}

/** Whoever has an environment's Lease knows that no copy from it or into it is alive, and undoes what one has left. */
export async function undoCopies(locked: Context, record: EnvironmentRecord): Promise<void> {
  await restoreSource(locked, record);
  if (record.clone?.due === "copy") await restoreAbandoned(locked, record.clone.from, record.name);
}
