import { setTimeout as sleep } from "node:timers/promises";
import { capitalise } from "@/lib/model/text";
import { deadlineAfter } from "@/lib/unmanaged/deadline";
import { planUnmanagedTeardown } from "@/lib/unmanaged/plan";
import { beginUnmanagedTeardown } from "@/lib/unmanaged/teardown";
import type { Context } from "@/lib/operations/context";
import { begin } from "@/lib/operations/begin";
import { isGuardRefusal } from "@/lib/operations/runner/guard";
import type { Started } from "@/lib/operations/runner/started";
import { DEFAULT_TIMEOUT } from "@/lib/operations/project-rules";
import { requireRecord } from "@/lib/operations/records";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import { extend } from "@/lib/operations/lifetime/lifetime";
import type { BulkItem } from "@/lib/model/bulk";
import { parseDuration } from "@/lib/model/duration";
import { toOffshootError } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";
import { KEPT_OBJECT } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import type { Result } from "@/lib/model/request";
import type { Lister } from "@/lib/stack/listing";
import { recoverItem } from "./recover";
import { refusalOf } from "./review";
import type { StoredBulk } from "@/lib/store/bulk";

export type ItemOutcome = Required<Pick<BulkItem, "state">> & Pick<BulkItem, "detail">;
/** How it ended, or how to wait for that. Waiting does not keep the next environment from its turn. */
type Acted = ItemOutcome | (() => Promise<ItemOutcome>);

interface Job {
  context: Context;
  bulk: StoredBulk;
  item: StoredBulk["items"][number];
  lister: Lister;
  /** Another server had begun with this environment. */
  resumed: boolean;
}

/** A finalizer that guards a load balancer may take a while, but one that stays longer is worth a result. */
const HELD_MS = 30_000;
const LOOK_MS = 1500;
const GONE: ItemOutcome = { state: "done" };

const failure = ([first]: Problem[]): ItemOutcome => ({
  state: "failed",
  detail: first && `${first.message} ${first.fix}`,
});

function endingOf({ operation, problems }: Result, done: ItemOutcome): ItemOutcome {
  return operation.outcome === "failed" ? failure(problems) : done;
}

/** A refusal changed nothing, so it is a skip unless something is broken. */
export function endingOfError(error: unknown, type: StoredBulk["type"]): ItemOutcome {
  const { code, message, fix, problems } = toOffshootError(error);
  if (isGuardRefusal(error))
    return { state: "skipped", detail: typeof error.cause === "string" ? `${capitalise(error.cause)}.` : message };
  if (code === "stale-plan") return { state: "skipped", detail: "It was deployed or changed since the review." };
  if (code === "no-such-environment")
    return { state: type === "teardown" ? "done" : "skipped", detail: "It was gone already." };
  if (code === "consent-needed") return { state: "skipped", detail: "It needs consent. See its preview." };
  if (code === "blocked" || code === KEPT_OBJECT) return { state: "skipped", detail: problems[0]?.message ?? message };
  return { state: "failed", detail: `${message} ${fix}` };
}

/** A server's controller finishes its teardowns, so there the index is all that has to be asked. */
async function awaitTombstone({ context, bulk, item: { name } }: Job, id: string): Promise<ItemOutcome> {
  const { index, signal, store } = context;
  const isOver = deadlineAfter(parseDuration(bulk.timeout ?? DEFAULT_TIMEOUT), HELD_MS);
  for (;;) {
    await sleep(index ? LOOK_MS / 5 : LOOK_MS, undefined, { signal });
    if (!index) await settleTeardown(context, name);
    const head = index ? index.view(name)?.head : await store.read(name);
    if (head?.id !== id || head.intent === "deleted") {
      const record = await store.read(name);
      if (record?.id !== id || record.intent === "deleted") return GONE;
    }
    const holders = head?.intent === "deleting" ? head.failure : [];
    const detail = holders[0]?.message;
    if (detail) context.report({ type: "step", step: { name: "follow", state: "running", detail } });
    if (!isOver(holders)) continue;
    return detail ? failure(holders) : { state: "failed", detail: "The time is up. The cluster goes on deleting it." };
  }
}

/** The reason that was typed, else the queue's. An environment's address shows that of its teardown. */
function reasonOf({ bulk, item }: Job): string | undefined {
  return bulk.reason || item.reason || (bulk.type === "teardown" ? "Selected in a clean-up" : undefined);
}

async function actOnManaged(job: Job, type: Exclude<StoredBulk["type"], "recover">): Promise<Acted> {
  const { by } = job.bulk;
  const reason = reasonOf(job);
  const { name, stamp } = job.item;
  const [deployedAt = "", digest = "none"] = stamp.split(" ");
  const context = { ...job.context, guard: { seen: { deployedAt } } };
  const record = await requireRecord(context, name);
  if (type === "teardown" && record.intent === "deleted") return GONE;
  // A sleep that this action began before its server stopped is no reason to skip. The runner knows it again.
  const isOwnSleep = type === "sleep" && job.resumed && record.operations[0]?.actor === context.actor.name;
  const refusal = refusalOf(type, isOwnSleep ? { ...record, intent: "running" } : record, context.clock.now());
  if (refusal) return { state: "skipped", detail: refusal };
  const applied = async (starting: Promise<Started>): Promise<Result> => (await starting).until("applied");
  switch (type) {
    case "extend":
      return {
        state: "done",
        detail: `Expires ${(await extend(context, name, { by })).expiresAt?.replace(/T(.{5}).*/, " $1 UTC")}`,
      };
    case "sleep":
      return endingOf(await applied(begin(context, { type, name, request: { reason } })), { state: "done" });
    case "redeploy":
      return endingOf(await applied(begin(context, { type, name })), { state: "done", detail: "Applied." });
    case "teardown": {
      // A teardown that is under way has been decided on, and its plan shrinks by the second.
      const request = { reason, digest: record.intent === "deleting" ? undefined : digest };
      const { operation, problems } = await applied(begin(context, { type, name, request }));
      return operation.outcome === "failed" ? failure(problems) : () => awaitTombstone(job, record.id);
    }
  }
}

async function actOnOther(job: Job): Promise<Acted> {
  const { context, bulk, item, lister } = job;
  const { name, stamp } = item;
  const { type, timeout } = bulk;
  const reason = reasonOf(job);
  if (type !== "teardown") return { state: "skipped", detail: "Offshoot does not manage it." };
  const beginAt = (digest: string | undefined): Promise<Started> =>
    beginUnmanagedTeardown(context, name, { digest, reason, timeout }, { lister, heldMs: HELD_MS });
  const started = await beginAt(stamp).catch(async (error: unknown) => {
    if (toOffshootError(error).code !== "stale-plan") throw error;
    // If all of it is on its way out, as when a server carries on after another, there is only the waiting left.
    const { deletions, plan } = await planUnmanagedTeardown(context, name, lister);
    if (deletions.some(({ metadata }) => !metadata.deletionTimestamp)) throw error;
    return beginAt(plan.digest);
  });
  const ended = started.until("ready");
  await started.until("applied");
  return async () => endingOf(await ended, GONE);
}

/** Does a bulk action's work for one environment, if that is still as it was reviewed. */
export function actOnItem(job: Job): Promise<Acted> {
  const { context, bulk, item, lister } = job;
  if (bulk.type === "recover") return recoverItem(context, item.name, item.stamp, lister);
  return originOf(item.name) === "managed" ? actOnManaged(job, bulk.type) : actOnOther(job);
}
