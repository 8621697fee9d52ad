import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject } from "@/lib/kube/object";
import { refuse } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { waitUntil } from "@/lib/stack/apply/wait";
import { inParallel } from "@/lib/stack/concurrency";
import { carriesId } from "@/lib/stack/stack";
import {
  copiedFrom,
  copyBody,
  copyRef,
  hasSameContent,
  holderLabel,
  isHeldBy,
  copySource,
  coHolders,
  reasonNotToCopy,
  sourceRef,
  type Copy,
  type Holder,
} from "./copy";

const manager = "offshoot-copy";
const TIMEOUT_MS = 30_000;

function refuseChanged(copy: Copy): never {
  const message = `${objectLabel(copy)} or its source, ${copySource(copy)}, was changed by somebody else after the plan.`;
  refuse("conflict", "changed-meanwhile", message, "Do the same again, for a new plan.");
}

/** No Lease covers a shared copy. Each write names the version that it read, and a read afterwards checks the result. */
async function settle(cluster: Cluster, copy: Copy, isSettled: () => Promise<boolean>): Promise<void> {
  const settled = await waitUntil(cluster, TIMEOUT_MS, async () => (await isSettled().catch(unless(409))) === true);
  if (!settled) refuseChanged(copy);
}

function remove(cluster: Cluster, live: KubeObject): Promise<void> {
  const { uid = "", resourceVersion } = live.metadata;
  return cluster.delete(refOf(live), { uid, resourceVersion });
}

async function put(cluster: Cluster, body: KubeObject, live: KubeObject | undefined): Promise<void> {
  if (live && live.type === body.type && !live.immutable) {
    const { resourceVersion, finalizers } = live.metadata;
    const next = { ...body, metadata: { ...body.metadata, resourceVersion, finalizers } };
    return void (await cluster.update(next, { manager }).catch(unless(404)));
  }
  if (live) await remove(cluster, live);
  await cluster.create(body, { manager });
}

/** Makes the copy, or joins those that have it already. */
export function holdCopy(cluster: Cluster, holder: Holder, copy: Copy): Promise<void> {
  return settle(cluster, copy, async () => {
    const live = await cluster.get(copyRef(copy, holder));
    const source = await cluster.get(sourceRef(copy));
    if (!source || reasonNotToCopy(copy, holder, source)) refuseChanged(copy);
    if (live?.metadata.deletionTimestamp) return false;
    const isSame = live && copiedFrom(live) === copySource(copy);
    if (isSame && isHeldBy(live, holder) && hasSameContent(live, source)) return true;
    const isOnlyOurs = live && (carriesId(holder, live) || isHeldBy(live, holder)) && !coHolders(live, holder)[0];
    if (live && !isSame && !isOnlyOurs) refuseChanged(copy);
    await put(cluster, copyBody(copy, holder, source, live), live);
    return false;
  });
}

/** Brings a copy up to date. It makes none, so it cannot undo a teardown. If the source is gone, the copy stays. */
export function refreshCopy(cluster: Cluster, holder: Holder, copy: Copy): Promise<void> {
  return settle(cluster, copy, async () => {
    const live = await cluster.get(copyRef(copy, holder));
    if (!live || !isHeldBy(live, holder) || copiedFrom(live) !== copySource(copy)) return true;
    const source = await cluster.get(sourceRef(copy));
    if (!source || reasonNotToCopy(copy, holder, source) || hasSameContent(live, source)) return true;
    await put(cluster, copyBody(copy, holder, source, live), live);
    return false;
  });
}

/** Deletes those that no other environment needs, unless manifests have adopted them. */
export async function releaseCopies(cluster: Cluster, holder: Holder, copies: Copy[]): Promise<void> {
  await inParallel(copies, (copy) =>
    settle(cluster, copy, async () => {
      const live = await cluster.get(copyRef(copy, holder));
      if (!live || !isHeldBy(live, holder)) return true;
      const isLast = coHolders(live, holder).length === 0;
      const metadata = {
        resourceVersion: live.metadata.resourceVersion,
        labels: { [holderLabel(holder)]: null },
        ...(isLast && { annotations: { [annotationKeys.copyOf]: null } }),
      };
      if (isLast && !live.metadata.labels?.[labelKeys.id]) await remove(cluster, live);
      else await cluster.patch(refOf(live), "merge", { metadata }, { manager }).catch(unless(404));
      return true;
    }),
  );
}
