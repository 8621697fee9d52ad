import type { Context } from "@/lib/operations/context";
import type { Operation } from "@/lib/model/operation";
import type { Result, Wait } from "@/lib/model/request";
import type { RecordHead } from "@/lib/store/record";
import { holding } from "@/lib/store/with-lease";
import { checkGuard } from "./guard";

/** An operation whose intent is stored. Its writes go on by themselves. */
export interface Started {
  operation: Operation;
  until(wait: Wait): Promise<Result>;
}

export interface Stages {
  operation: Operation;
  /** Does the writes and records how they ended. `isFollowed` tells by then whether anybody waits for more. */
  write(isFollowed: () => boolean): Promise<Result>;
  /** Runs without the Lease. */
  follow(written: Result): Promise<Result>;
}

/** The guard is checked now, to spare the planning, and again in the write that starts the operation. */
async function guarded(locked: Context, name: string): Promise<Context> {
  const { guard, store, clock } = locked;
  // The name may have passed to somebody else while this waited its turn.
  await locked.permit?.(locked);
  if (!guard) return locked;
  const check = (record: RecordHead): void => checkGuard(guard, record, clock.now());
  const record = await store.read(name);
  if (record) check(record);
  return { ...locked, store: store.guarded(check) };
}

/** Runs `start` and then its writes under the environment's Lease. A refusal from `start` is thrown. */
export async function startLocked(
  context: Context,
  name: string,
  start: (locked: Context) => Promise<Stages>,
): Promise<Started> {
  const lock = await context.store.lock(name, context.actor.name, (holder) =>
    context.report({ type: "queued", holder }),
  );
  const stages = await guarded(holding(context, lock), name)
    .then(start)
    .catch(async (error: unknown) => {
      await lock.release();
      throw error;
    });

  let followed: Promise<Result> | undefined;
  const written = stages.write(() => followed !== undefined).finally(() => lock.release());
  // Whoever calls `until` gets the error. With nobody waiting, it must not end the process.
  written.catch(() => undefined);
  return {
    operation: stages.operation,
    until(wait: Wait): Promise<Result> {
      if (wait === "applied") return written;
      followed ??= written.then((result) =>
        /failed|deleted/.test(result.operation.outcome) ? result : stages.follow(result),
      );
      return followed;
    },
  };
}
