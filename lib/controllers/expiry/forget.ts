import type { Context } from "@/lib/operations/context";
import { refOf } from "@/lib/kube/object";
import { parseDuration } from "@/lib/model/duration";
import { decodeHead, recordName, type RecordHead } from "@/lib/store/record";

const REMEMBERED_MS = parseDuration("30d");

function isLongGone({ intent, operations: [teardown] }: RecordHead, now: number): boolean {
  return intent === "deleted" && now - Date.parse(teardown?.endedAt ?? "") > REMEMBERED_MS;
}

/** Under the Lease, since a launch of the same name writes over the tombstone and counts on its being there. */
async function forget({ cluster, store, clock, actor }: Context, name: string): Promise<void> {
  if (await store.isLocked(name)) return;
  const lock = await store.lock(name, actor.name, () => undefined);
  try {
    const place = { namespace: store.namespace, name: recordName(name) };
    const stored = await cluster.get({ apiVersion: "v1", kind: "ConfigMap", ...place });
    if (!stored || !isLongGone(decodeHead(stored), clock.now())) return;
    const { uid = "", resourceVersion } = stored.metadata;
    await cluster.delete(refOf(stored), { uid, resourceVersion });
  } finally {
    await lock.release();
  }
}

/** Deletes old tombstones, or every branch that ever had an environment would leave one for good. */
export async function forgetLongGone(context: Context, heads: RecordHead[]): Promise<void> {
  for (const head of heads) if (isLongGone(head, context.clock.now())) await forget(context, head.name);
}
