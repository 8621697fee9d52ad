import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { carriesId, type Stack } from "@/lib/stack/stack";

const MOST_ATTEMPTS = 20;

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
