import { traitsOf } from "@/lib/kube/kinds";
import { objectLabel } from "@/lib/model/names";
import { containersIn } from "@/lib/rollout/container";
import type { Finding } from "@/lib/rollout/finding";
import { conditionsOf, wordsOf } from "@/lib/rollout/shapes";
import { logOf, containerLabel, type WorkloadScope } from "./scope";

/** The time is up. Adds the log of what is still running to a finding, or says in the cluster's words where it stands. */
export function timedOut(scope: WorkloadScope, findings: Finding[]): Finding[] {
  const { context, subject } = scope;
  const { tracked, object, creator, overdue } = subject;
  const [pod] = subject.unsettled ?? [];
  const running = pod && containersIn(pod).filter(({ status }) => status.state?.running);
  const container = running?.find(
    ({ role, status }) => !status.ready || (subject.readiness === "job" && role === "main"),
  );
  const silent = findings.every(({ code }) => code === "probe-failing");
  const log = (pod && container && silent && logOf({ ...scope, pod, container }, "running")) || [];
  if (findings.length > 0) {
    return findings.map((finding) => ({ ...finding, evidence: [overdue, ...(finding.evidence ?? []), ...log] }));
  }

  const events = [object, creator, pod].flatMap((one) => (one ? context.eventsOf(one) : []));
  const warning = [...events, ...(creator ? context.eventsOfPods(creator) : [])].findLast((event) => event.warning);
  const last = events.at(-1);
  const unmet = [pod, object]
    .flatMap((one) => (one ? conditionsOf(one) : []))
    .find(({ status, message }) => status !== "True" && message);
  const limit = overdue ? "its progressDeadlineSeconds" : "the timeout";
  const unfinished = pod && container && (container.role === "init" || subject.readiness === "job");
  const template = traitsOf(tracked).podTemplate ?? [];
  return [
    {
      code: "timeout",
      message: unfinished
        ? `${containerLabel({ ...scope, pod, container })} did not finish within ${limit}, and is still running.`
        : `${objectLabel(tracked)} did not turn ready within ${limit}${subject.pods ? `: ${subject.ready} of ${subject.desired} pods are ready` : ""}.`,
      evidence: [overdue, ...[warning, last, unmet].map((words) => words && wordsOf(words)), ...log],
      fix: `If it is only slow, raise ${overdue ? "progressDeadlineSeconds" : "--timeout"}; it turns ready by itself when it gets there. Otherwise see ${container ? "its log" : "`kubectl describe`"} for what it waits for.`,
      container: container?.name,
      pod: pod?.metadata.name,
      path: container && [...template, ...container.path],
    },
  ];
}
