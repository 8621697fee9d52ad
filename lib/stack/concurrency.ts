import pLimit from "p-limit";
import type { Cluster } from "@/lib/kube/cluster";
import { type KubeObject, refOf } from "@/lib/kube/object";
import { hasStatus } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { carriesId, type Stack } from "@/lib/stack/stack";

const REQUESTS_AT_ONCE = 16;
/** How often a write is tried while other writes get in between. */
const MOST_ATTEMPTS = 20;

/** Maps in parallel, a bounded number at a time. It settles only when all have, so nothing writes after a failure. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(REQUESTS_AT_ONCE);
  let failure: { error: unknown } | undefined;
  const results: R[] = [];
  await limit.map(items, async (item, index) => {
    await yieldIfBusy();
    try {
      if (!failure) results[index] = await work(item);
    } catch (error) {
      failure ??= { error };
    }
  });
  if (failure) throw failure.error;
  return results;
}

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

/**
 * Makes a write that changes who owns an object. `write` must send the preconditions that it is given. It is repeated
 * while only others' writes get in between, and fails with 409 if the object has had another owner since it was `seen`.
 */
export async function changeOwner<Written>(
  cluster: Cluster,
  stack: Stack,
  seen: KubeObject,
  write: (preconditions: { uid: string; resourceVersion?: string }) => Promise<Written>,
): Promise<Written> {
  const { uid = "" } = seen.metadata;
  const ownerOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.[labelKeys.id];
  let { resourceVersion } = seen.metadata;
  for (let attempt = 1; ; attempt++) {
    try {
      return await write({ uid, resourceVersion });
    } catch (error) {
      const live = hasStatus(error, 409) && attempt < MOST_ATTEMPTS ? await cluster.get(refOf(seen)) : undefined;
      // It is ours already if the answer to this very write was lost.
      if (live?.metadata.uid !== uid || (ownerOf(live) !== ownerOf(seen) && !carriesId(stack, live))) throw error;
      resourceVersion = live.metadata.resourceVersion;
    }
  }
}
