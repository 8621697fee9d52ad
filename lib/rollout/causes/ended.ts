import { numberAt } from "@/lib/kube/path";
import { containersIn, lastExit, startOfRun, lengthOfRun, runningSince } from "@/lib/rollout/container";
import { IMMEDIATELY, quoted, type Finding, timeouts } from "@/lib/rollout/finding";
import { changedAt, conditionOf, counter, createdAt, wordsOf, type Pod, timeOf } from "@/lib/rollout/shapes";
import { explainExit } from "./exit";
import {
  rememberedLog,
  type PodScope,
  type WorkloadScope,
  isReplaceable,
  type ContainerScope,
  type CauseRule,
} from "./scope";

const RECENT_MS = 5 * 60_000;
const byNode = /^(Evicted|OutOf.+|NodeAffinity|NodePorts|SysctlForbidden|AppArmor|UnexpectedAdmissionError)$/;

function stoppedByNode(scope: WorkloadScope, status: { reason?: string; message?: string } = {}): Finding | undefined {
  const { reason, message: said = "" } = status;
  if (!reason) return undefined;
  const { name } = scope.subject.tracked;
  const evidence = [wordsOf(status)];
  if (reason === "Evicted") {
    const fix = /limit/.test(said)
      ? "Raise the limit that it went over, or make it write less."
      : "Set resources.requests to what it really uses, or give the cluster more room.";
    return { code: "evicted", message: `${name} was thrown off its node: ${quoted(said)}`, evidence, fix };
  }
  if (reason === "DeadlineExceeded") {
    const fix = "Raise activeDeadlineSeconds, or make it finish sooner.";
    return { code: "deadline-exceeded", message: `${name} was stopped, because it ran for too long.`, evidence, fix };
  }
  const message = `${name} was turned away by its node: ${quoted(said || reason)}`;
  const fix = "Correct what the node names, or let the pod run on another node.";
  return { code: "node-refused", message, evidence, fix };
}

/** Null when the pod does not say, and undefined while its log is being read. */
function whyItFailed(scope: PodScope): Finding | null | undefined {
  const failed = containersIn(scope.pod).filter((container) => lastExit(container)?.exitCode);
  // Sidecars are stopped by a signal once the rest has ended.
  const container = failed.find(({ role }) => role !== "sidecar") ?? failed[0];
  return stoppedByNode(scope, scope.pod.status) ?? (container ? explainExit({ ...scope, container }) : null);
}

const newestFirst = (a: Pod, b: Pod): number =>
  createdAt(b) - createdAt(a) || a.metadata.name.localeCompare(b.metadata.name);

/** A StatefulSet or a DaemonSet deletes a failed pod at once, so that only the events tell of it. */
export function vanishedPods(scope: WorkloadScope): Finding[] {
  const { context, subject } = scope;
  if (!subject.creator || (subject.readiness !== "statefulset" && subject.readiness !== "daemonset")) return [];
  const ends = context
    .eventsOfPods(subject.creator)
    .filter(({ reason, last }) => byNode.test(reason) && !context.reached(last + RECENT_MS));
  const last = ends.at(-1);
  const finding = stoppedByNode(scope, last);
  return last && finding
    ? [{ ...finding, exits: { count: new Set(ends.map(({ about }) => about.uid)).size, lastRunAt: last.last } }]
    : [];
}

/** Pods that have failed for good: a Job's tries, a bare Pod, and what a node has evicted or turned away. */
export function failedPods(scope: WorkloadScope): Finding[] {
  const { context, subject } = scope;
  const from = subject.readiness === "pod" ? 0 : Math.max(context.startedAt - 999, subject.since - RECENT_MS);
  const failed = (subject.pods ?? []).filter((pod) => pod.status?.phase === "Failed" && changedAt(pod) >= from);
  const [pod] = failed.sort(newestFirst);
  const finding = pod && whyItFailed({ ...scope, pod });
  if (!pod || finding === undefined) return [];
  if (subject.readiness === "pod") {
    const fix = `${finding?.fix ?? ""} A Pod runs only once: delete it and redeploy, or make it a Job.`.trim();
    return [{ code: "crash", message: `${subject.tracked.name} has failed.`, ...finding, fix, finalAt: IMMEDIATELY }];
  }
  if (!finding) return [];
  const count = Math.max(failed.length, subject.object ? counter(subject.object, "failed") : 0);
  const runs = containersIn(pod).flatMap((container) => lastExit(container) ?? []);
  const exits = { count, lastRunAt: Math.max(createdAt(pod), ...runs.map(startOfRun)) };
  return [{ ...finding, exits, finalAt: finding.code === "bad-command" ? IMMEDIATELY : undefined }];
}

export function failedJob(scope: WorkloadScope): Finding[] {
  const { context, subject } = scope;
  const { object, tracked } = subject;
  if (!object) return [];
  const condition = conditionOf(object, "Failed", "True") ?? conditionOf(object, "FailureTarget", "True");
  // With OnFailure, or at a deadline, the controller deletes the pods. Until they are gone their logs can be read.
  const pods = context.pods.filter((pod) =>
    pod.metadata.ownerReferences?.some(({ uid }) => uid === object.metadata.uid),
  );
  const pod = pods
    .sort(newestFirst)
    .find((one) => one.status?.reason || containersIn(one).some((each) => lastExit(each)?.exitCode));
  const cause = pod ? whyItFailed({ ...scope, pod }) : null;
  if (cause === undefined) return [];
  const warning = context.eventsOfPods(object).findLast((event) => event.warning && event.reason !== "BackOff");
  const details = cause?.evidence ?? [warning && wordsOf(warning), ...rememberedLog(tracked, context)];
  const shared = { ...cause, evidence: [condition && wordsOf(condition), ...details], finalAt: IMMEDIATELY };
  if (condition?.reason === "DeadlineExceeded") {
    const seconds = numberAt(object, ["spec", "activeDeadlineSeconds"]);
    const message = `${tracked.name} did not finish within its deadline of ${seconds} s.`;
    const fix = "Raise activeDeadlineSeconds, or find what holds it up. The next deploy runs it again.";
    const path = ["spec", "activeDeadlineSeconds"];
    return [{ ...shared, code: "deadline-exceeded", message, cannotStart: false, fix, path }];
  }
  const path = cause?.path && ["spec", "template", ...cause.path];
  if (cause && cause.code !== "crash") return [{ ...cause, ...shared, path }];
  const fix = details.some(Boolean)
    ? "The last lines of its log should say why. Correct that; the next deploy runs it again."
    : "Its pods are gone, and their logs with them. With restartPolicy: Never they are kept; the next deploy runs it again.";
  const message = cause?.finalMessage ?? `${tracked.name} failed.`;
  return [{ ...shared, code: "job-failed", message, fix, path }];
}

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
