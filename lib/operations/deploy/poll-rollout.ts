import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "@/lib/operations/context";
import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { POD, REPLICA_SET, type WatchedKind } from "@/lib/live/kind-informers";
import { sendNudge } from "@/lib/live/send-nudge";
import { runLookup } from "@/lib/live/lookups";
import type { Problem } from "@/lib/model/problem";
import { assess } from "@/lib/rollout/assess";
import type { AssessInput, Assessment } from "@/lib/rollout/assessment";
import type { Fact } from "@/lib/rollout/lookup";
import type { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";
import { trim } from "@/lib/rollout/trim";
import { isOutage } from "@/lib/stack/plan/refusals";
import type { Stack } from "@/lib/stack/stack";

/** How many more polls a failure waits for the last of its evidence, such as a log. */
const EVIDENCE_POLLS = 3;

async function read(
  cluster: Cluster,
  stack: Stack,
  tracked: Tracked[],
): Promise<Pick<AssessInput, "objects" | "events">> {
  const listAll = async (places: WatchedKind[], labelSelector?: string): Promise<KubeObject[]> => {
    const distinct = new Map(places.map((place) => [`${place.apiVersion} ${place.kind} ${place.namespace}`, place]));
    const lists = [...distinct.values()].map(({ apiVersion, kind, namespace }) =>
      cluster.list({ apiVersion, kind }, { namespace, labelSelector }).catch(unless(403, 404)),
    );
    return (await Promise.all(lists)).flatMap((list) => list?.map(trim) ?? []);
  };
  const inNamespaces = tracked.filter(({ namespace }) => namespace);
  const made = inNamespaces.flatMap(({ kind, namespace }) => [
    { ...POD, namespace },
    ...(kind === "Deployment" ? [{ ...REPLICA_SET, namespace }] : []),
  ]);
  const [events, objects] = await Promise.all([
    listAll(inNamespaces.map(({ namespace }) => ({ apiVersion: "v1", kind: "Event", namespace }))),
    listAll([...tracked, ...made], `${labelKeys.environment}=${stack.name}`),
  ]);
  return { objects, events };
}

export interface Poll extends Pick<AssessInput, "objects" | "now" | "startedAt"> {
  found: Assessment;
}

/**
 * Judges objects by the rules of any rollout in the middle of an operation, when the record does not list them yet, until
 * `decide` gives the problems that end the wait, or none. A Job that ends is marked so in `tracked`.
 */
export async function pollRollout(
  { cluster, clock, waitFor }: Context,
  stack: Stack,
  tracked: Tracked[],
  policy: RolloutPolicy,
  decide: (poll: Poll) => Problem[] | undefined,
): Promise<Problem[]> {
  // The cluster's times have whole seconds.
  const startedAt = Math.floor(clock.now() / 1000) * 1000;
  const facts = new Map<string, Fact>();
  const nudged = new Set<string>();
  let failedPolls = 0;
  let awaited = "";
  for (let pause = 50; ; pause = Math.min(pause * 1.3, 1000)) {
    await sleep(pause, undefined, { signal: cluster.signal });
    // An outage that lasts costs the Lease, and that ends the wait.
    const seen = await read(cluster, stack, tracked).catch((error: unknown) => {
      if (!isOutage(error)) throw error;
    });
    if (!seen) continue;
    const now = clock.now();
    const found = assess({ ...seen, tracked, facts, now, startedAt, policy, underWay: true });
    for (const { uid, finished } of found.finishedJobs)
      Object.assign(tracked.find((one) => one.uid === uid) ?? {}, { finished });
    const problems = decide({ found, objects: seen.objects, now, startedAt });
    const causes = !problems && found.state === "waiting" ? found.problems : undefined;
    const said = causes?.map(({ message }) => message).join() ?? "";
    if (said !== awaited) await waitFor?.(causes);
    awaited = said;
    if (problems && (problems.length === 0 || found.lookups.length === 0 || ++failedPolls > EVIDENCE_POLLS))
      return problems;
    for (const lookup of found.lookups) facts.set(lookup.key, await runLookup(cluster, lookup, clock.now()));
    for (const nudge of found.nudges.filter(({ key }) => !nudged.has(key))) {
      nudged.add(nudge.key);
      await sendNudge(cluster, nudge).catch(() => undefined);
    }
  }
}
