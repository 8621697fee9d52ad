import pLimit from "p-limit";
import type { Cluster } from "@/lib/kube/cluster";
import { type KubeObject, refOf } from "@/lib/kube/object";
import { hasStatus } from "@/lib/kube/errors";

const REQUESTS_AT_ONCE = 16;

/** Maps in parallel, a bounded number at a time. It settles only when all have, so nothing writes after a failure. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(REQUESTS_AT_ONCE);
  let failure: { error: unknown } | undefined;
  const results: R[] = [];
  await limit.map(items, async (item, index) => {
    try {
      if (!failure) results[index] = await work(item);
    } catch (error) {
      failure ??= { error };
    }
  });
  if (failure) throw failure.error;
  return results;
}

const MOST_ATTEMPTS = 10;

/** Writes to the latest version of an object, and again after a conflict. One that is gone or replaced is left alone. */
export async function retryOnConflict(
  cluster: Cluster,
  seen: KubeObject,
  write: (live: KubeObject) => Promise<unknown>,
  first?: KubeObject,
): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const live = (attempt === 1 && first) || (await cluster.get(refOf(seen)));
    if (!live || live.metadata.uid !== seen.metadata.uid) return;
    try {
      return void (await write(live));
    } catch (error) {
      if (!hasStatus(error, 409) || attempt === MOST_ATTEMPTS) throw error;
    }
  }
}
