import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { traitsOf } from "@/lib/kube/kinds";
import { annotationKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { isHook } from "@/lib/manifests/hooks";
import type { Draft } from "@/lib/operations/deploy/draft";
import { inParallel } from "@/lib/stack/concurrency";
import { carriesId, isOwnNamespace } from "@/lib/stack/stack";

/** Work without which an environment's data is not whole: its install hooks, or a clone's copy. */
type Work = "install" | "copy";

export function isMarkedUnfinished(object: KubeObject | undefined, work: Work): boolean {
  return object?.metadata.annotations?.[annotationKeys.unfinished] === work;
}

/**
 * Says on one of an environment's objects that work on its data has begun and not ended, since its record may be lost.
 * The mark is taken off afterwards, so that losing it too never makes an install hook run twice.
 */
export class UnfinishedMark {
  private readonly marked = new Map<string, KubeObject>();

  constructor(
    private readonly cluster: Cluster,
    private readonly draft: Draft,
    /** Each object as its apply left it, by key. */
    private readonly applied: Map<string, KubeObject>,
  ) {
    for (const { ref, live, body } of draft.decisions)
      if (live?.metadata.annotations?.[annotationKeys.unfinished] && carriesId(draft.target.stack, body))
        this.marked.set(keyOf(ref), live);
  }

  /** Marks the first object that can bear it. Call it again as more are applied: a hook may not stay. */
  async set(work: Work): Promise<void> {
    const { stack } = this.draft.target;
    const bearers = this.draft.decisions.flatMap(({ ref, live, action }) => {
      const object = this.applied.get(keyOf(ref)) ?? (action === "unchanged" ? live : undefined);
      // With a second manager, a cluster-scoped object would pass for one that was adopted.
      const fits = !traitsOf(ref).isRun && (ref.namespace !== undefined || isOwnNamespace(stack, ref));
      return object && fits && carriesId(stack, object) ? [object] : [];
    });
    const bearer = bearers.find((object) => !isHook(object)) ?? bearers[0];
    if (!bearer) return;
    const key = keyOf(refOf(bearer));
    const known = this.marked.get(key);
    if (known?.metadata.uid === bearer.metadata.uid && isMarkedUnfinished(known, work)) return;
    this.marked.set(key, (await this.write(bearer, work)) ?? bearer);
  }

  async clear(): Promise<void> {
    await inParallel([...this.marked.values()], (object) => this.write(object, null));
    this.marked.clear();
  }

  private write(object: KubeObject, work: Work | null): Promise<KubeObject | undefined> {
    const patch = { metadata: { annotations: { [annotationKeys.unfinished]: work } } };
    return this.cluster.patch(refOf(object), "merge", patch, { manager: "offshoot-inventory" }).catch(unless(404));
  }
}
