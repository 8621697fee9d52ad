import type { Environment } from "@/lib/model/environment";
import type { Preconditions } from "@/lib/model/preconditions";

/** For an action that is harmless whatever the environment runs. One without a record has nothing to compare. */
export function sameEnvironment({ id }: Pick<Environment, "id">): Preconditions | undefined {
  return id === undefined ? undefined : { id };
}

/** For an action that disturbs whoever uses the environment: it runs what it ran, and nobody else has held it. */
export function asSeen({ id, revision, commit, hold }: Environment): Preconditions | undefined {
  return id === undefined ? undefined : { id, revision, commit, hold: hold?.since ?? null };
}
