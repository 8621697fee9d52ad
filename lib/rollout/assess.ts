import { imagesIn } from "@/lib/kube/pod-spec";
import type { Workload } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import type { Problem } from "@/lib/model/problem";
import type { AssessInput, Assessment } from "./assessment";
import { attribute } from "./attribution";
import { diagnose } from "./causes/diagnose";
import type { Finding } from "./finding";
import { summarisePods } from "./pod-summary";
import type { ObservedWorkload } from "./readiness/progress";
import { observeWorkload } from "./readiness/subject";
import { RolloutContext } from "./context";
import { decideVerdicts, type Verdict } from "./verdict";

function problemOf(subject: ObservedWorkload, finding: Finding, context: RolloutContext): Problem {
  const { code, message, fix, container, pod, path, evidence = [] } = finding;
  const lines = evidence.flatMap((line, index) => (line && line !== evidence[index - 1] ? [line] : []));
  const found = { code, object: objectLabel(subject.tracked), message, evidence: lines, fix, container, pod };
  return attribute(found, path, subject, context);
}

function noteOf({ subject, findings, final }: Verdict): string | undefined {
  const finding = final[0] ?? findings.find(({ hint }) => !hint);
  if (!finding) return subject.done ? subject.note : (subject.note ?? "starting");
  if (finding.awaitsImage) return "waiting for its image";
  if (finding.code === "scaled-to-zero") return "scaled to zero";
  if (finding.cannotStart) return "cannot start";
  if (subject.finished) return "failed";
  return finding.exits ? "crashing" : finding.code === "deleted" ? "deleted" : "not ready";
}

function workloadOf(verdict: Verdict): Workload {
  const { tracked, object, done, ready, desired } = verdict.subject;
  const { apiVersion, kind, namespace, name } = tracked;
  const waiting = verdict.findings.some(({ awaitsImage }) => awaitsImage);
  const state = done ? "ready" : verdict.final.length > 0 ? "failed" : waiting ? "waiting" : "progressing";
  const images = object ? imagesIn(object) : [];
  return { apiVersion, kind, namespace, name, state, ready, desired, note: noteOf(verdict), images };
}

function stateOf(workloads: Workload[]): Assessment["state"] {
  const has = (state: Workload["state"]): boolean => workloads.some((workload) => workload.state === state);
  return has("failed") ? "failed" : has("waiting") ? "waiting" : has("progressing") ? "deploying" : "ready";
}

/** Where a rollout stands, and why. A pure function of the objects, the events, the answers to its lookups and the time. */
export function assess(input: AssessInput): Assessment {
  const context = new RolloutContext(input);
  const all = input.tracked.map((tracked) => observeWorkload(tracked, context));
  const verdicts = decideVerdicts(
    all.map((subject) => ({ subject, findings: diagnose({ context, subject, all }) })),
    context,
  );
  const listed = (choose: (verdict: Verdict) => Finding[]): Problem[] =>
    verdicts
      .flatMap((verdict) => choose(verdict).map((finding) => ({ subject: verdict.subject, finding })))
      // An object that fails to make a Secret is the cause, and the pod that lacks it the effect.
      .sort((a, b) => Number(a.finding.mayBeMade ?? false) - Number(b.finding.mayBeMade ?? false))
      .map(({ subject, finding }) => problemOf(subject, finding, context));
  const open = ({ findings, final }: Verdict): Finding[] => findings.filter((finding) => !final.includes(finding));
  const workloads = verdicts.map(workloadOf);
  return {
    state: stateOf(workloads),
    workloads: workloads.filter(({ state }, index) => all[index]?.readiness !== "service" || state === "failed"),
    // A crash or a timeout is often only the effect of another workload's cause.
    problems: [
      ...listed(({ final }) => final.filter(({ exits, code }) => !exits && code !== "timeout")),
      ...listed(({ final }) => final.filter(({ exits, code }) => exits ?? code === "timeout")),
      ...listed((verdict) => open(verdict).filter(({ hint, exits }) => !hint && !exits)),
      ...listed((verdict) => open(verdict).filter(({ hint, exits }) => !hint && exits)),
    ],
    warnings: listed((verdict) => [...open(verdict).filter(({ hint }) => hint), ...(verdict.subject.warnings ?? [])]),
    pods: summarisePods(input.objects),
    lookups: [...context.lookups.values()],
    recheckAt: context.recheckAt,
    nudges: [...context.nudges.values()],
    finishedJobs: all.flatMap(({ tracked, finished }) =>
      finished && finished !== tracked.finished ? [{ uid: tracked.uid, finished }] : [],
    ),
  };
}
