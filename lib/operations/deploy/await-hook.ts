import type { Context } from "@/lib/operations/context";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { numberAt, textAt } from "@/lib/kube/path";
import { problemAt } from "@/lib/manifests/manifest";
import { objectLabel } from "@/lib/model/names";
import type { Problem } from "@/lib/model/problem";
import type { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";
import type { Decision } from "@/lib/stack/plan/step";
import type { Stack } from "@/lib/stack/stack";
import { pollRollout } from "./poll-rollout";
import { toStored } from "./stored-manifest";

/** How long a hook may go on beside a workload that has failed, which it may well be waiting for. */
const BESIDE_FAILURE_MS = 30_000;

function asHookProblem({ ref, phases = [] }: Decision, cause: Problem): Problem {
  if (cause.object !== objectLabel(ref) || phases.length === 0) return cause;
  // To a test, an exit with an error is a result, and no crash.
  const isTest = phases.includes("sync-test");
  if (isTest && (cause.code === "crash" || cause.code === "job-failed")) {
    const fix = "Its log should say why. Correct the app or the test, and deploy again.";
    return { ...cause, code: "test-failed", message: `The test ${objectLabel(ref)} failed.`, fix };
  }
  const early = phases.some((phase) => /^pre-(install|upgrade)/.test(phase)) && cause.code.startsWith("missing-");
  const order =
    "This hook runs before the other objects are applied. What it needs must be a hook too, of a lower weight.";
  return {
    ...cause,
    message: `The ${isTest ? "test" : "hook"} ${objectLabel(ref)} failed: ${cause.message}`,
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
  context: Context,
  stack: Stack,
  hook: Decision,
  made: KubeObject,
  policy: RolloutPolicy,
  beside: Tracked[],
): Promise<Problem[]> {
  const { ref } = hook;
  // What makes a promised Secret has not been applied when the first hooks run.
  const promised = hook.phases?.some((phase) => !phase.startsWith("pre")) ? hook.promised : undefined;
  const { uid = "", generation } = made.metadata;
  const { file, line, lines } = toStored(hook.manifest);
  const expires = numberAt(made, ["spec", "ttlSecondsAfterFinished"]) !== undefined;
  const tracked = [{ ...ref, uid, generation, file, line, lines, expires, promised }, ...beside];
  let healthyAt = 0;
  return pollRollout(context, stack, tracked, policy, ({ found, objects, now, startedAt }) => {
    const state = found.workloads.find((workload) => keyOf(workload) === keyOf(ref))?.state;
    if (state === "ready") {
      // A Pod that runs is ready, but a hook has to end.
      const live = objects.find(({ metadata }) => metadata.uid === uid);
      if (ref.kind !== "Pod" || textAt(live, ["status", "phase"]) === "Succeeded") return [];
      if (now - startedAt > policy.timeoutMs) return [unfinished(hook, "It is still running, and the time is up.")];
    }
    if (found.state !== "failed") healthyAt = now;
    if (state !== "failed" && now - Math.max(healthyAt, startedAt) <= BESIDE_FAILURE_MS) return undefined;
    const causes = found.problems.map((cause) => asHookProblem(hook, cause));
    return state === "failed"
      ? causes
      : [...causes, unfinished(hook, "It has not ended, and another workload has failed.")];
  });
}
