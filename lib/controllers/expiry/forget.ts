import type { Context } from "@/lib/operations/context";
import { parseDuration } from "@/lib/model/duration";
import type { RecordHead } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";

const REMEMBERED_MS = parseDuration("30d");

function isLongGone({ intent, operations: [teardown] }: RecordHead, now: number): boolean {
  return intent === "deleted" && now - Date.parse(teardown?.endedAt ?? "") > REMEMBERED_MS;
}

/** Under the Lease, since a launch of the same name writes over the tombstone and counts on its being there. */
async function forget(context: Context, name: string): Promise<void> {
  if (await context.store.isLocked(name)) return;
  await withLease(context, name, ({ store, clock }) =>
    store.records.update(name, (record) => (record && isLongGone(record, clock.now()) ? undefined : record)),
  );
}

/** Deletes old tombstones, or every branch that ever had an environment would leave one for good. */
export async function forgetLongGone(context: Context, heads: RecordHead[]): Promise<void> {
  for (const head of heads) if (isLongGone(head, context.clock.now())) await forget(context, head.name);
}
