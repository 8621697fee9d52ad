import { lastExit, lengthOfRun, runningSince, startOfRun } from "@/lib/rollout/container";
import { IMMEDIATELY } from "@/lib/rollout/finding";
import { timeouts } from "@/lib/rollout/timeouts";
import { counter, timeOf } from "@/lib/rollout/shapes";
import { explainExit } from "./exit";
import { isReplaceable, type ContainerScope, type CauseRule } from "./scope";

/** After a run this long the kubelet forgets the earlier exits, and so do we. */
const FORGETS_MS = 10 * 60_000;

export const crashing: CauseRule<ContainerScope> = (scope) => {
  const { context, subject, pod, container } = scope;
  const exit = lastExit(container);
  if (!exit) return undefined;
  const upSince = runningSince(container);
  const outlasted =
    upSince && context.reached(upSince + Math.min(lengthOfRun(exit), timeouts.shortRun) + timeouts.grace);
  if (outlasted) return undefined;
  const finding = explainExit(scope);
  if (!finding) return [];

  const own = (container.status.restartCount ?? 0) + (upSince === undefined ? 1 : 0);
  const failedPods = subject.readiness === "job" && subject.object ? counter(subject.object, "failed") : 0;
  const count = lengthOfRun(exit) > FORGETS_MS ? 1 : own + failedPods;
  const exits = { count, lastRunAt: startOfRun(exit) };
  if (context.predates(pod) && timeOf(exit.finishedAt) < context.startedAt) {
    // The cause may have been put right since, and the kubelet would not try for up to five minutes.
    if (count >= 3 && upSince === undefined && isReplaceable(scope) && subject.readiness !== "job")
      context.nudge("replace", pod);
    return [{ ...finding, exits, hint: true }];
  }
  return [{ ...finding, exits, finalAt: finding.code === "bad-command" ? IMMEDIATELY : undefined }];
};
