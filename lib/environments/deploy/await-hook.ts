import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "@/lib/environments/context";
import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { marks } from "@/lib/kube/marks";
import { keyOf, type KubeObject, type ObjectType } from "@/lib/kube/object";
import { numberAt, textAt } from "@/lib/kube/path";
import { carryOut } from "@/lib/live/carry-out";
import { answer } from "@/lib/live/lookups";
import { problemAt } from "@/lib/manifests/manifest";
import { objectLabel } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { assess } from "@/lib/rollout/assess";
import type { AssessInput } from "@/lib/rollout/assessment";
import type { Fact } from "@/lib/rollout/lookup";
import type { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";
import { trim } from "@/lib/rollout/trim";
import { isOutage } from "@/lib/stack/plan/refusals";
import type { Decision } from "@/lib/stack/plan/step";
import { toStored } from "./source";

/** How many more looks a failure waits for the last of its evidence, such as a log. */
const EVIDENCE_LOOKS = 3;
/** How long a hook may go on beside a workload that has failed, which it may well be waiting for. */
const BESIDE_FAILURE_MS = 30_000;

async function look(
  cluster: Cluster,
  { metadata }: KubeObject,
  tracked: Tracked[],
): Promise<Pick<AssessInput, "objects" | "events">> {
  const list = async (type: ObjectType, labelSelector?: string): Promise<KubeObject[]> =>
    (await cluster.list(type, { namespace: metadata.namespace, labelSelector }).catch(unless(403, 404)))?.map(trim) ??
    [];
  const made = tracked.some(({ kind }) => kind === "Deployment") ? [{ apiVersion: "apps/v1", kind: "ReplicaSet" }] : [];
  const types = new Map(
    [...tracked, ...made, { apiVersion: "v1", kind: "Pod" }].map((type) => [`${type.apiVersion} ${type.kind}`, type]),
  );
  const ours = `${marks.environment}=${metadata.labels?.[marks.environment]}`;
  const [events, ...objects] = await Promise.all([
    list({ apiVersion: "v1", kind: "Event" }),
    ...[...types.values()].map((type) => list(type, ours)),
  ]);
  return { objects: objects.flat(), events };
}

function asHookProblem({ ref, phases = [] }: Decision, cause: Problem): Problem {
  if (cause.object !== objectLabel(ref)) return cause;
  const early = phases.some((phase) => /^pre-(install|upgrade)/.test(phase)) && cause.code.startsWith("missing-");
  const order =
    "This hook runs before the other objects are applied. What it needs must be a hook too, of a lower weight.";
  return {
    ...cause,
    message: `The hook ${objectLabel(ref)} failed: ${cause.message}`,
    fix: early ? `${cause.fix} ${order}` : cause.fix,
  };
}

function unfinished(hook: Decision, message: string): Problem {
  const fix = "Look at its log. If it only needs longer, raise --timeout.";
  return asHookProblem(hook, problemAt(hook.manifest, [], { code: "timeout", message, fix }));
}

/**
 * Judges a hook's Job or Pod by the rules of any rollout until it has ended, and gives the causes if it did not succeed.
 * The workloads that start `beside` it are judged with it, so that it may crash until its database is up.
 */
export async function awaitHook(
  { cluster, clock }: Context,
  hook: Decision,
  made: KubeObject,
  policy: RolloutPolicy,
  beside: Tracked[],
): Promise<Problem[]> {
  const { ref } = hook;
  const { uid = "", generation } = made.metadata;
  const { file, line, lines } = toStored(hook.manifest);
  const expires = numberAt(made, ["spec", "ttlSecondsAfterFinished"]) !== undefined;
  const tracked = [
    { ...ref, uid, generation, file, line, lines, expires },
    ...beside.filter(({ namespace }) => namespace === ref.namespace),
  ];
  // The cluster's times have whole seconds.
  const startedAt = Math.floor(clock.now() / 1000) * 1000;
  const facts = new Map<string, Fact>();
  const nudged = new Set<string>();
  let failedLooks = 0;
  let healthyAt = startedAt;
  for (let pause = 50; ; pause = Math.min(pause * 1.3, 1000)) {
    await sleep(pause, undefined, { signal: cluster.signal });
    // An outage that lasts costs the Lease, and that ends the wait.
    const seen = await look(cluster, made, tracked).catch((error: unknown) => {
      if (!isOutage(error)) throw error;
    });
    if (!seen) continue;
    const now = clock.now();
    const found = assess({ ...seen, tracked, facts, now, startedAt, policy, underWay: true });
    const state = found.workloads.find((workload) => keyOf(workload) === keyOf(ref))?.state;
    if (state === "ready") {
      // A Pod that runs is ready, but a hook has to end.
      const live = seen.objects.find(({ metadata }) => metadata.uid === uid);
      if (ref.kind !== "Pod" || textAt(live, ["status", "phase"]) === "Succeeded") return [];
      if (now - startedAt > policy.timeoutMs) return [unfinished(hook, "It is still running, and the time is up.")];
    }
    if (found.state !== "failed") healthyAt = now;
    const failed = state === "failed" || now - healthyAt > BESIDE_FAILURE_MS;
    if (failed && (found.lookups.length === 0 || ++failedLooks > EVIDENCE_LOOKS)) {
      const causes = found.problems.map((cause) => asHookProblem(hook, cause));
      return state === "failed"
        ? causes
        : [...causes, unfinished(hook, "It has not ended, and another workload has failed.")];
    }
    for (const lookup of found.lookups) facts.set(lookup.key, await answer(cluster, lookup, clock.now()));
    for (const nudge of found.nudges.filter(({ key }) => !nudged.has(key))) {
      nudged.add(nudge.key);
      await carryOut(cluster, nudge).catch(() => undefined);
    }
  }
}
