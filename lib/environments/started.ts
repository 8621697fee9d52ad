import type { Operation } from "@/lib/model/operation";
import type { Result, Wait } from "@/lib/model/request";
import { contextFor, type Context } from "./context";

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

/** Runs `start` and then its writes under the environment's Lease. A refusal from `start` is thrown. */
export async function startLocked(
  context: Context,
  name: string,
  start: (locked: Context) => Promise<Stages>,
): Promise<Started> {
  const lock = await context.store.lock(name, context.actor.name, (holder) =>
    context.report({ type: "queued", holder }),
  );
  const signal = AbortSignal.any([context.signal, lock.signal]);
  const stages = await start(contextFor(context, context.actor, signal, context.report)).catch(
    async (error: unknown) => {
      await lock.release();
      throw error;
    },
  );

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
