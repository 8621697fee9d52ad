import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { marks } from "@/lib/kube/marks";
import type { KubeObject } from "@/lib/kube/object";
import { numberAt, textAt } from "@/lib/kube/path";
import { carryOut } from "@/lib/live/carry-out";
import { answer } from "@/lib/live/lookups";
import { problemAt } from "@/lib/manifests/manifest";
import { objectLabel } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { assess } from "@/lib/rollout/assess";
import type { Fact } from "@/lib/rollout/lookup";
import type { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";
import { trim } from "@/lib/rollout/trim";
import { isOutage } from "@/lib/stack/plan/refusals";
import type { Decision } from "@/lib/stack/plan/step";
import type { Context } from "./context";
import { toStored } from "./source";

/** How many more looks a failure waits for the last of its evidence, such as a log. */
const EVIDENCE_LOOKS = 3;

async function look(
  cluster: Cluster,
  made: KubeObject,
  { ref }: Decision,
): Promise<{ objects: KubeObject[]; events: KubeObject[] }> {
  const { namespace, labels = {} } = made.metadata;
  const list = async (kind: string, selectors: object): Promise<KubeObject[]> =>
    (await cluster.list({ apiVersion: "v1", kind }, { namespace, ...selectors }).catch(unless(403))) ?? [];
  const [live, pods, events] = await Promise.all([
    cluster.get(ref),
    ref.kind === "Pod" ? [] : list("Pod", { labelSelector: `${marks.environment}=${labels[marks.environment]}` }),
    list("Event", { fieldSelector: "type=Warning" }),
  ]);
  return { objects: [...(live ? [live] : []), ...pods].map(trim), events: events.map(trim) };
}

function asHookProblem({ ref, phases = [] }: Decision, cause: Problem): Problem {
  const early = phases.some((phase) => /^pre-(install|upgrade)/.test(phase)) && cause.code.startsWith("missing-");
  const order =
    "This hook runs before the other objects are applied. What it needs must be a hook too, of a lower weight.";
  return {
    ...cause,
    message: `The hook ${objectLabel(ref)} failed: ${cause.message}`,
    fix: early ? `${cause.fix} ${order}` : cause.fix,
  };
}

/** Judges a hook's Job or Pod by the rules of any rollout until it has ended. Gives the causes if it did not succeed. */
export async function awaitHook(
  { cluster, clock }: Context,
  hook: Decision,
  made: KubeObject,
  policy: RolloutPolicy,
): Promise<Problem[]> {
  const { file, line, lines } = toStored(hook.manifest);
  const expires = numberAt(made, ["spec", "ttlSecondsAfterFinished"]) !== undefined;
  const tracked: Tracked = {
    ...hook.ref,
    uid: made.metadata.uid ?? "",
    generation: made.metadata.generation,
    file,
    line,
    lines,
    expires,
  };
  const startedAt = Math.min(clock.now(), Date.parse(made.metadata.creationTimestamp ?? "") || Infinity);
  const facts = new Map<string, Fact>();
  const nudged = new Set<string>();
  let failedLooks = 0;
  for (let pause = 50; ; pause = Math.min(pause * 1.3, 1000)) {
    // An outage that lasts costs the Lease, and that ends the wait.
    const seen = await look(cluster, made, hook).catch((error: unknown) => {
      if (!isOutage(error)) throw error;
    });
    const now = clock.now();
    const found = seen && assess({ ...seen, tracked: [tracked], facts, now, startedAt, policy, underWay: true });
    if (found?.state === "ready") {
      // A Pod that runs is ready, but a hook has to end.
      if (hook.ref.kind !== "Pod" || textAt(seen?.objects[0], ["status", "phase"]) === "Succeeded") return [];
      if (now - startedAt > policy.timeoutMs) {
        const complaint = {
          code: "timeout",
          message: "It is still running, and the time is up.",
          fix: "Look at its log, or raise --timeout.",
        };
        return [asHookProblem(hook, problemAt(hook.manifest, [], complaint))];
      }
    }
    if (found?.state === "failed" && (found.lookups.length === 0 || ++failedLooks > EVIDENCE_LOOKS)) {
      return found.problems.map((cause) => asHookProblem(hook, cause));
    }
    for (const lookup of found?.lookups ?? []) facts.set(lookup.key, await answer(cluster, lookup, clock.now()));
    for (const nudge of found?.nudges.filter(({ key }) => !nudged.has(key)) ?? []) {
      nudged.add(nudge.key);
      await carryOut(cluster, nudge).catch(() => undefined);
    }
    await sleep(pause, undefined, { signal: cluster.signal });
  }
}
