import { traitsOf } from "@/lib/kube/kinds";
import { groupKind, keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { StatusFields } from "@/lib/kube/operators";
import { annotationKeys } from "@/lib/kube/labels";
import { IMMEDIATELY, quoted, type Finding, timeouts } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import { changedAt, counter, createdAt, wordsOf, writeTimes } from "@/lib/rollout/shapes";
import { conventionalReport, hasReported } from "./conventions";
import { single, type ReadinessProgress } from "./progress";
import { allConditions, byCondition, documentedReport, type Report } from "./reported";

const OPT_OUT = `If the deploy need not wait for it, annotate it with ${annotationKeys.wait}: "false".`;

/** A kind in the table is ready only by its documented fields. The usual spellings can still say what is wrong. */
export function reportOf(object: KubeObject): Report {
  const fields = traitsOf(object).status;
  const documented = fields && documentedReport(object, fields);
  if (documented) return documented;
  const usual = conventionalReport(object);
  if (!fields || (usual.state !== "ready" && usual.state !== "silent")) return usual;
  const conditions = allConditions(object);
  // An operator that has yet to write its phase may have conditions that say it all.
  if (fields.phase && conditions.some(({ type, status }) => type === "Ready" && status === "True")) return usual;
  const telling = conditions.find(({ status }) => status !== "True") ?? conditions[0];
  return telling ? byCondition("pending", telling) : { state: "silent", since: 0 };
}

function findingOf(object: KubeObject, { state, message, source }: Report, context: RolloutContext): Finding {
  // Some operators give their reason only in an event.
  const event = context.eventsOf(object).findLast(({ warning }) => warning);
  const isFailure = state === "failed" || state === "error";
  const words = message ?? ((isFailure && event?.message) || source || "");
  const describe = `kubectl describe ${groupKind(object).toLowerCase()} ${object.metadata.name}`;
  return {
    code: isFailure ? "object-failed" : "not-ready",
    message: `${labelOf(object)} ${isFailure ? "has failed" : "is not ready"}: ${quoted(words)}`,
    evidence: [source, event && wordsOf(event)],
    fix: `Correct what its controller names; \`${describe}\` says more. ${OPT_OUT}`,
    hint: state === "pending",
  };
}

function unfinished(since: number, findings: Finding[] = []): ReadinessProgress {
  return single(false, since, { findings, makesUntil: Infinity });
}

function notPickedUp(
  object: KubeObject,
  { operator, reportsLate }: StatusFields,
  context: RolloutContext,
): ReadinessProgress {
  const since = createdAt(object);
  const finding: Finding = {
    code: "no-operator",
    message: `${labelOf(object)} is not ready: no operator has picked it up, and it needs ${operator}.`,
    evidence: ["No controller has written its status."],
    fix: `Check that ${operator} is running, watches this namespace, and has what the object names, such as its class, cluster or gateway. ${OPT_OUT}`,
    hint: reportsLate || !context.reached(since + timeouts.firstStatus),
    finalAt: reportsLate ? undefined : context.after(timeouts.longGrace, since),
    mayHeal: true,
  };
  return unfinished(since, [finding]);
}

/** A kind that has a status gets a moment for its controller to write one. */
function silent(object: KubeObject, context: RolloutContext): ReadinessProgress {
  const since = createdAt(object);
  const ref = refOf(object);
  const makesUntil = since + timeouts.grace;
  if (hasReported(object) || context.reached(since + timeouts.firstStatus)) return single(true, since, { makesUntil });
  const fact = context.ask(keyOf({ ...ref, name: "" }), { type: "definition", ref }, () => Infinity);
  return single(fact?.type === "definition" && !fact.hasStatus, since, { makesUntil });
}

function behind(object: KubeObject): ReadinessProgress {
  const finding: Finding = {
    code: "not-ready",
    message: `${labelOf(object)} is not ready: its operator has not picked up its latest change.`,
    evidence: [`Its status is about a generation before ${object.metadata.generation}.`],
    fix: `Check that its operator is running, and read the operator's log. ${OPT_OUT}`,
    hint: true,
  };
  return unfinished(changedAt(object), [finding]);
}

/** The generation that the status is about, if it says. Conditions that are no longer kept up stay at an earlier one. */
function observedGeneration(object: KubeObject): number | undefined {
  const conditions = allConditions(object);
  const ready = conditions.filter(({ type }) => type === "Ready" || type === "Accepted");
  const ofReady = Math.min(...ready.map((one) => one.observedGeneration ?? Infinity));
  const newest = Math.max(0, ...conditions.map((one) => one.observedGeneration ?? 0));
  const observed = Math.min(counter(object, "observedGeneration") || newest || Infinity, ofReady);
  return Number.isFinite(observed) ? observed : undefined;
}

export function byStatus(object: KubeObject, context: RolloutContext): ReadinessProgress {
  const report = reportOf(object);
  const written = writeTimes(object);
  const observed = observedGeneration(object);
  const generation = object.metadata.generation ?? 0;
  const isFailure = report.state === "failed" || report.state === "error";
  const isBehind = observed !== undefined && observed < generation;
  // Some operators count a generation as observed only once they have succeeded with it.
  if (isBehind && !(isFailure && written.status > written.spec)) return behind(object);

  if (report.state === "silent") {
    const fields = traitsOf(object).status;
    return fields ? notPickedUp(object, fields, context) : silent(object, context);
  }
  if (report.state === "ready") {
    const mayBeStale = observed === undefined && generation > 1 && written.status < written.spec;
    if (mayBeStale && !context.reached(written.spec + timeouts.reaction)) return unfinished(written.spec);
    return single(true, report.since, { makesUntil: report.since > 0 ? 0 : written.status + timeouts.reaction });
  }
  const finding = findingOf(object, report, context);
  const since = report.since || written.status || createdAt(object);
  if (!isFailure) return unfinished(since, [finding]);
  const isNew = since >= context.startedAt || !context.predates(object);
  if (report.state === "failed" && isNew && !isBehind) return unfinished(since, [{ ...finding, finalAt: IMMEDIATELY }]);
  // An operator that retries may rewrite its status each time, so without a date the grace is the deploy's.
  const finalAt = context.after(timeouts.grace, report.since);
  return unfinished(since, [{ ...finding, finalAt, mayHeal: report.state === "error" }]);
}
