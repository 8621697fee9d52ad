import { clusterField } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { requireRecord } from "@/lib/operations/records";
import type { Operation } from "@/lib/model/operation";
import type { Result, Wait } from "@/lib/model/request";
import { isWriting } from "@/lib/model/writing";
import { checksum } from "@/lib/stack/checksum";
import type { EnvironmentRecord } from "@/lib/store/record";
import { settledState } from "@/lib/operations/indexed";
import { pollRecord } from "./cancel";
import { emptyPlan } from "./definition";
import type { Started } from "./started";

/**
 * The same for each repeat of a request that has an idempotency key. It is keyed, since it is shown and `request` may
 * hold secrets.
 */
export async function requestIdOf({ store, actor }: Context, request: unknown): Promise<string | undefined> {
  const { name, idempotencyKey } = actor;
  return (
    idempotencyKey && checksum(store.presence.key ?? (await store.key()), [name, idempotencyKey, request]).slice(0, 12)
  );
}

/** Answers a repeated request with the operation that the first one started, whichever process runs it. */
export function replay(context: Context, record: EnvironmentRecord, first: Operation): Started {
  const { name } = record;
  const plan = { ...emptyPlan(record), ...clusterField(context) };
  context.report({ type: "plan", plan });
  async function until(wait: Wait): Promise<Result> {
    const isOpen = (one: Operation): boolean => (wait === "ready" ? one.outcome === "running" : isWriting(one));
    let operation = first;
    for await (const head of isOpen(first) ? pollRecord(context, name, context.signal) : []) {
      const find = ({ id }: Operation): boolean => id === first.id;
      // An index may be behind, and a tombstone keeps only its teardown.
      const found = head.operations.find(find) ?? (await requireRecord(context, name)).operations.find(find);
      operation = found ?? { ...first, outcome: "superseded" };
      if (!isOpen(operation)) break;
    }
    context.signal.throwIfAborted();
    const { status: now, revision, url } = await settledState(context, name);
    return { ...plan, status: now, revision, url, problems: operation.problems, operation };
  }
  return { operation: first, until };
}
