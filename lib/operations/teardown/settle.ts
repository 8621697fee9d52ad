import { isDeepStrictEqual } from "node:util";
import type { Context } from "@/lib/operations/context";
import { isGuardRefusal } from "@/lib/operations/runner/guard";
import { fewProblems } from "@/lib/operations/runner/journal";
import { stackOf } from "@/lib/operations/target";
import { isOffshootError } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import { isWriting } from "@/lib/model/writing";
import { waitUntil } from "@/lib/stack/apply/wait";
import { releaseCopies } from "@/lib/stack/copies/write";
import { explainRemains, findRemains } from "@/lib/stack/remains";
import type { EnvironmentRecord } from "@/lib/store/record";

/** A finalizer that is lifted within this time was never in the way. */
const QUIET_MS = 3000;
const HOLDING = ["finalizer", "namespace-stuck"];

function completed(operation: Operation, now: number): Operation {
  const writing = operation.steps.filter(({ name }) => name !== "follow");
  const spent = writing.reduce((sum, { milliseconds = 0 }) => sum + milliseconds, 0);
  const milliseconds = Math.max(0, now - Date.parse(operation.startedAt) - spent);
  const steps = [...writing, { name: "follow", state: "done", detail: "All is gone", milliseconds } as const];
  return { ...operation, steps, outcome: "deleted", problems: [], endedAt: new Date(now).toISOString() };
}

function tombstone(record: EnvironmentRecord, now: number): EnvironmentRecord {
  return {
    ...record,
    intent: "deleted",
    expiresAt: null,
    grace: undefined,
    hold: undefined,
    pin: undefined,
    url: null,
    hasSecretParameters: false,
    failure: [],
    outcomes: {},
    inventory: [],
    copies: undefined,
    shares: undefined,
    resumption: undefined,
    rollout: { ...record.rollout, tracked: [] },
    operations: record.operations.slice(0, 1).map((operation) => completed(operation, now)),
  };
}

/** Checks a teardown once. If all is gone it writes the tombstone, else it stores what blocks it. */
export async function checkTeardown(context: Context, name: string): Promise<{ gone: boolean; progress?: string }> {
  const { cluster, store, clock } = context;
  const record = await store.read(name);
  if (record?.intent !== "deleting") return { gone: !record || record.intent === "deleted" };
  const [operation] = record.operations;
  if (operation && isWriting(operation) && (await store.isLocked(name))) return { gone: false };
  const ifStill = (change: (current: EnvironmentRecord) => EnvironmentRecord | undefined): Promise<unknown> =>
    store.update(name, (current) =>
      current.id === record.id && current.intent === "deleting" ? change(current) : undefined,
    );

  const stack = stackOf(record, store.namespace);
  const remains = await findRemains(cluster, stack);
  if (remains.length === 0) {
    await releaseCopies(cluster, stack, record.copies ?? []);
    await store.revisions.deleteAll(record);
    await ifStill((current) => tombstone(current, clock.now()));
    return { gone: true };
  }
  if (clock.now() - Date.parse(operation?.startedAt ?? "") < QUIET_MS) return { gone: false };
  const { problems: holding, progress } = await explainRemains(cluster, stack, remains, clock.now());
  await ifStill((current) => {
    const failure = fewProblems([...current.failure.filter(({ code }) => !HOLDING.includes(code)), ...holding]);
    return isDeepStrictEqual(failure, current.failure) ? undefined : { ...current, failure };
  });
  return { gone: false, progress };
}

/** As `checkTeardown`, and says whether all is gone. */
export async function settleTeardown(context: Context, name: string): Promise<boolean> {
  return (await checkTeardown(context, name)).gone;
}

/** Runs `work`. If a teardown of this name is in its way, gives that some time to end, and runs it again. */
export async function afterTeardown<T>(
  context: Context,
  name: string,
  milliseconds: number,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const refused = isOffshootError(error) && error.code === "being-deleted";
    // The guard is checked before the teardown is noticed, and a hold that it refuses ends with that teardown.
    if (!refused && !(isGuardRefusal(error) && (await context.store.read(name))?.intent === "deleting")) throw error;
  }
  context.report({ type: "queued", holder: "its teardown" });
  await waitUntil(context.cluster, milliseconds, async () => {
    if (await settleTeardown(context, name)) return true;
    const record = await context.store.read(name);
    return record?.intent !== "deleting" || record.failure.length > 0;
  });
  return work();
}
