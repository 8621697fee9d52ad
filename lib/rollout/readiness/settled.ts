import {
  containersIn,
  hasProbe,
  isReady,
  lastExit,
  lengthOfRun,
  probeTime,
  readinessSince,
  runningSince,
  type PodContainer,
} from "@/lib/rollout/container";
import { timeouts } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import { changedAt, type Pod } from "@/lib/rollout/shapes";

/** For how long a container that says it is ready must have run, for one reason to doubt it. */
type Doubt = (container: PodContainer, pod: Pod, context: RolloutContext) => number;

/** A container without a readiness probe is Ready for an instant even if it then crashes. */
const unprobed: Doubt = (container) => (hasProbe(container) ? 0 : timeouts.staysUp);

/** A container that keeps exiting must outlast its last run, or the status would flap with every restart. */
const looping: Doubt = (container) => {
  const exit = lastExit(container);
  const restarts = container.status.restartCount ?? 0;
  if (!exit || restarts < (hasProbe(container) ? 2 : 1) || lengthOfRun(exit) > timeouts.shortRun) return 0;
  return lengthOfRun(exit) + timeouts.staysUp;
};

/** A liveness probe that is about to run is waited for. */
const aboutToBeProbed: Doubt = (container) => {
  const probe = container.spec.livenessProbe;
  if (!probe) return 0;
  const affordable = (hasProbe(container) ? 1 : 2) * timeouts.staysUp;
  const [kill, firstTry] = [probeTime(probe), probeTime(probe, 1) + 2000];
  return kill <= affordable ? kill + 3000 : firstTry <= affordable ? firstTry : 0;
};

/** A liveness probe that fails from the start is waited for, unless a readiness probe has passed since. */
const failingLiveness: Doubt = (container, pod, context) => {
  const { livenessProbe, readinessProbe } = container.spec;
  const since = runningSince(container);
  if (!livenessProbe || since === undefined) return 0;
  const complaint = context
    .eventsOf(pod)
    .findLast((event) => event.container === container.name && /liveness probe( failed|, will)/i.test(event.message));
  if (!complaint || complaint.last < since || complaint.last > since + timeouts.shortRun) return 0;
  if (complaint.reason === "Killing") return complaint.last - since + timeouts.longGrace;
  if (readinessProbe && readinessSince(pod) > complaint.last) return 0;
  return complaint.last - since + (livenessProbe.periodSeconds ?? 10) * 1000 + 2 * timeouts.staysUp;
};

const doubts = [unprobed, looping, aboutToBeProbed, failingLiveness];

export function hasProvedItself(container: PodContainer, pod: Pod, context: RolloutContext): boolean {
  const since = runningSince(container);
  if (since === undefined || !container.status.ready) return false;
  const wait = Math.max(...doubts.map((doubt) => doubt(container, pod, context)));
  // A busy kubelet reports a start late, and would report an exit just as late.
  const reported = changedAt(pod) < since + timeouts.longGrace ? Math.max(since, changedAt(pod)) : since;
  return wait === 0 || context.reached(reported + wait);
}

/** Ready, and for long enough to be believed. */
export function isSettled(pod: Pod, context: RolloutContext): boolean {
  const longRunning = containersIn(pod).filter(({ role }) => role !== "init");
  return isReady(pod) && longRunning.every((container) => hasProvedItself(container, pod, context));
}
