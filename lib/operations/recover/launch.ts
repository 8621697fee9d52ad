import type { KubeObject } from "@/lib/kube/object";
import type { DeployRequest } from "@/lib/model/request";
import type { Context } from "@/lib/operations/context";
import type { Draft } from "@/lib/operations/deploy/draft";
import type { Target } from "@/lib/operations/target";
import { glanceFor } from "@/lib/stack/leftover";
import { claimLeftover, leftoverRefusal } from "./leftover";

/** `sighted` is an object in a launch's way that was made for an earlier environment of its name. */
export type Sighting = Draft & { sighted?: KubeObject };

/**
 * Plans a launch, or the recovery of the leftover in its way. The plan comes upon a leftover by itself, so that a launch
 * waits for no search. Gives undefined if the name has got a record meanwhile.
 */
export async function launchOrRecover(
  context: Context,
  request: DeployRequest,
  target: Target,
  draft: (target: Target) => Promise<Sighting>,
  isClone: boolean,
): Promise<Draft | undefined> {
  const { stack } = target;
  const glance = (): Promise<KubeObject | undefined> =>
    glanceFor(context.cluster, stack, {
      own: stack.ownsNamespace,
      shared: stack.ownsNamespace ? [] : [stack.namespace],
    });
  let seen: KubeObject | undefined;
  // A plan does not get that far if it fails or lacks a required parameter. The leftover may have what it needs.
  const launch = await draft(target).catch(async (error: unknown) => {
    seen = stack.ownsNamespace ? await glance() : undefined;
    if (!seen) throw error;
  });
  seen ??= launch?.sighted ?? (launch?.rendered.unfilled && !stack.ownsNamespace ? await glance() : undefined);
  if (!seen) return launch ?? undefined;
  // A preview holds no Lease, so these may be the objects of a launch that has begun since.
  const stored = await context.store.within(undefined).read(stack.name);
  if (stored && stored.intent !== "deleted") return undefined;
  if (isClone) throw leftoverRefusal(stack.name, "", "Give the clone another name, or recover the leftover.");
  const recovery = await draft(await claimLeftover(context, request, target, seen));
  if (launch?.plan.created) recovery.plan.created = launch.plan.created;
  return recovery;
}
