import type { ObservedWorkload } from "@/lib/rollout/readiness/progress";
import { timedOut } from "./causes/timeout";
import { containersIn, hasProbe, runningSince } from "./container";
import { type Exits, type Finding, timeouts } from "./finding";
import type { RolloutContext } from "./context";
import { createdAt } from "./shapes";

export interface Diagnosis {
  subject: ObservedWorkload;
  findings: Finding[];
}

export interface Verdict extends Diagnosis {
  /** The findings that end the deploy. */
  final: Finding[];
}

const isWorkload = ({ readiness }: ObservedWorkload): boolean => readiness !== "claim" && readiness !== "service";

/** Apps crash while their database starts. So a crash counts only once there is nothing left to wait for. */
function crashRule(diagnoses: Diagnosis[], context: RolloutContext, pastDeadline: boolean): (exits: Exits) => boolean {
  const workloads = diagnoses.filter(({ subject }) => isWorkload(subject));
  const ready = workloads.map(({ subject }) => subject).filter(({ done }) => done);
  // Without a probe, a database looks ready long before it is.
  const blind = ready.some(({ pods = [] }) =>
    pods.some((pod) => !containersIn(pod).some((container) => container.role === "main" && hasProbe(container))),
  );
  const lastReady = Math.max(0, ...ready.map(({ since }) => since));
  const often = ({ count }: Exits): boolean => count >= (blind ? 4 : 3);
  const enough = (exits: Exits): boolean =>
    often(exits) && exits.lastRunAt > lastReady && exits.lastRunAt >= context.startedAt;
  const all = workloads.every(
    ({ subject, findings }) => subject.done || findings.some(({ exits }) => exits && enough(exits)),
  );
  // A loop that has outlasted the timeout stays a failure, whatever restarts beside it.
  return (exits) => (all && enough(exits)) || (pastDeadline && exits.count > 6);
}

/** Whether a Job or a custom object is at work that is not itself held up for good. */
function mayStillMake(diagnoses: Diagnosis[], context: RolloutContext): boolean {
  return diagnoses.some(
    ({ subject, findings }) =>
      subject.makesUntil !== undefined &&
      !context.reached(subject.makesUntil) &&
      !findings.some(({ mayBeMade }) => mayBeMade),
  );
}

/** Until when an operator's error may be only for want of something else that is starting, or has just come up. */
function healingUntil(diagnoses: Diagnosis[]): number {
  const isStarting = ({ subject, findings }: Diagnosis): boolean =>
    findings.every(({ hint, mayHeal }) => subject.readiness === "conditions" && hint && !mayHeal);
  return diagnoses
    .filter(({ subject }) => isWorkload(subject))
    .map((one) => (one.subject.done ? one.subject.since + timeouts.grace : isStarting(one) ? Infinity : 0))
    .reduce((a, b) => Math.max(a, b), 0);
}

/** The timeout starts anew when an image that was waited for has come, which is when its pod began. */
function deadlineOf(diagnoses: Diagnosis[], context: RolloutContext): number {
  const { timeoutMs, waitForImageMs } = context.policy;
  const beginnings = diagnoses.flatMap(({ subject }) =>
    (subject.pods ?? []).flatMap((pod) => [
      createdAt(pod),
      ...containersIn(pod).flatMap((one) =>
        subject.readiness === "pod" && !one.status.restartCount ? (runningSince(one) ?? []) : [],
      ),
    ]),
  );
  const latest = beginnings.reduce((a, b) => Math.max(a, b), context.startedAt);
  return Math.min(latest, context.startedAt + waitForImageMs) + timeoutMs;
}

function isOverdue(subject: ObservedWorkload, deadline: number, context: RolloutContext): boolean {
  const { timeoutMs, failFast } = context.policy;
  if (subject.done) return false;
  if (subject.overdue && failFast) return true;
  if (context.underWay) return context.reached(deadline);
  // What breaks after the rollout gets a timeout of its own, and what breaks just before its end a little more time.
  const extra = subject.since > deadline ? timeoutMs : Math.min(timeouts.grace, timeoutMs / 10);
  return context.reached(Math.max(deadline, subject.since + extra));
}

/** Decides which findings end the deploy. */
export function decideVerdicts(diagnoses: Diagnosis[], context: RolloutContext): Verdict[] {
  if (diagnoses.every(({ subject }) => subject.done))
    return diagnoses.map((diagnosis) => ({ ...diagnosis, final: [] }));
  const all = diagnoses.map(({ subject }) => subject);
  const waiting = diagnoses.some(({ findings }) => findings.some(({ awaitsImage }) => awaitsImage));
  const deadline = deadlineOf(diagnoses, context);
  const pastDeadline = !waiting && context.reached(deadline);
  const crashIsFinal = crashRule(diagnoses, context, pastDeadline);
  const making = mayStillMake(diagnoses, context);
  const informed = !context.uninformed;
  const healing = pastDeadline ? 0 : healingUntil(diagnoses);
  const isFinal = ({ exits, finalAt = Infinity, mayBeMade, mayHeal }: Finding): boolean =>
    (exits !== undefined && crashIsFinal(exits)) ||
    (!(mayBeMade && making) && context.reached(mayHeal ? Math.max(finalAt, healing) : finalAt));

  return diagnoses.map(({ subject, findings }) => {
    const final = context.policy.failFast || pastDeadline ? findings.filter(isFinal) : [];
    const unexplained = findings.length === 0 && !informed;
    if (final.length > 0 || waiting || unexplained || !isOverdue(subject, deadline, context))
      return { subject, findings, final };
    // The pod that a claim holds up says so.
    if (subject.readiness === "claim" && !subject.findings && subject.object) return { subject, findings, final };
    const overdue = timedOut({ context, subject, all }, findings);
    return { subject, findings: overdue, final: overdue };
  });
}
