import type { Context } from "@/lib/operations/context";
import { closed, interruption } from "@/lib/operations/runner/journal";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import type { Operation } from "@/lib/model/operation";
import { problem, type Problem } from "@/lib/model/problem";
import { timestamp } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";
import { isWriting } from "@/lib/model/writing";
import { inParallel } from "@/lib/stack/concurrency";
import { explainDeletion } from "@/lib/stack/holders";
import { bareRef } from "@/lib/stack/stack";
import type { UnmanagedTeardown } from "@/lib/store/unmanaged-teardown";
import { unmanagedIndexOf } from "./unmanaged-index";

/** Why these objects are still there when the time is up. */
export async function stillThere({ cluster, clock }: Context, remains: KubeObject[]): Promise<Problem[]> {
  const { problems: holders } = await explainDeletion(cluster, remains, clock.now());
  const message = `The time is up, and the cluster has yet to remove ${enumerate(remains.map(labelOf))}.`;
  const fix = "The cluster goes on deleting. Look again with `offshoot stale`.";
  return holders.length > 0 ? holders : [problem({ code: "timeout", message, fix })];
}

/** Writes an unmanaged teardown's state to the activity, since it has no record. */
export function announce(context: Context, { project, branch, detail }: UnmanagedTeardown, operation: Operation): void {
  const { id, environment, startedAt: time, endedAt, actor, type: action, reason, outcome, problems } = operation;
  const entry = { id, time, endedAt, actor, action, environment, project, branch, reason, outcome };
  context.store.addActivity({ ...entry, detail: problems[0]?.message ?? detail });
  unmanagedIndexOf(context)?.tornDown(operation);
}

/** Stores a teardown's new state, also after an interruption, unless a newer teardown has closed it. */
export async function saveTeardown(context: Context, teardown: UnmanagedTeardown, operation: Operation): Promise<void> {
  const store = context.signal.aborted ? context.store.briefly() : context.store;
  await store.unmanagedTeardowns.update(teardown.lease, (current) => {
    if (current?.operation.id !== operation.id) return current;
    return operation.outcome === "deleted" ? undefined : { ...current, operation };
  });
  announce(context, teardown, operation);
}

async function firstRemaining({ cluster }: Context, { objects }: UnmanagedTeardown): Promise<KubeObject | undefined> {
  for (const object of objects) {
    const live = await cluster.get(bareRef(object));
    if (live && live.metadata.uid === object.uid) return live;
  }
  return undefined;
}

async function settle(context: Context, teardown: UnmanagedTeardown): Promise<void> {
  const { store, clock } = context;
  const { operation, lease, deadline } = teardown;
  if (isWriting(operation) && (await store.isLocked(lease))) return;
  const remaining = await firstRemaining(context, teardown);
  const end = (outcome: "deleted" | "failed", problems: Problem[]): Promise<void> =>
    saveTeardown(context, teardown, closed(operation, outcome, problems, timestamp(clock)));
  if (!remaining) return end("deleted", []);
  if (!isWriting(operation))
    return operation.outcome !== "failed" && clock.now() > Date.parse(deadline)
      ? end("failed", await stillThere(context, [remaining]))
      : undefined;
  // A process that ends well stores that before it releases the Lease.
  const now = (await store.unmanagedTeardowns.read(lease))?.operation;
  if (now?.id === operation.id && isWriting(now)) await end("failed", [interruption]);
}

/** Closes the teardowns whose process did not see their end: all is gone by now, or it was interrupted or is overdue. */
export async function settleUnmanagedTeardowns(context: Context): Promise<void> {
  await inParallel(await context.store.unmanagedTeardowns.list(), (teardown) => settle(context, teardown));
}
