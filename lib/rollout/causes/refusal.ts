import { refOf, type KubeObject } from "@/lib/kube/object";
import { containersOf } from "@/lib/kube/pod-spec";
import { IMMEDIATELY, type Finding, timeouts } from "@/lib/rollout/finding";
import { conditionOf, createdAt, timeOf } from "@/lib/rollout/shapes";
import { readRefusal } from "./refusal-messages";
import { makersFinished, type WorkloadScope } from "./scope";

interface Evidence {
  said: string;
  first: number;
  last: number;
}

function evidenceOf({ context }: WorkloadScope, creator: KubeObject): Evidence | undefined {
  const events = context.eventsOf(creator).filter(({ reason }) => /^(Failed|Successful)Create$/.test(reason));
  const failures = events.filter(({ warning }) => warning);
  const event = failures.at(-1);
  const condition = conditionOf(creator, "ReplicaFailure", "True");
  // A ReplicaSet's condition keeps the words of its first failure.
  if (condition?.reason === "FailedCreate") {
    const since = timeOf(condition.lastTransitionTime);
    return { said: event?.message ?? condition.message ?? "", first: since, last: event?.last ?? since };
  }
  if (!event || creator.kind === "ReplicaSet" || event.last < (events.at(-1)?.last ?? 0)) return undefined;
  return { said: event.message, first: Math.max(event.first, createdAt(creator)), last: event.last };
}

/** Pods of this environment will give back their share of a quota. */
function roomIsComing({ context, all }: WorkloadScope): boolean {
  return (
    context.pods.some(({ metadata }) => metadata.deletionTimestamp) ||
    all.some(({ readiness, hasOldPods, unsettled = [] }) => (readiness === "job" || hasOldPods) && unsettled.length > 0)
  );
}

/** The controller asked for a pod and the API server refused, which leaves no pod to look at. */
export function refusedPods(scope: WorkloadScope): Finding[] {
  const { context, subject } = scope;
  const { object, creator } = subject;
  const evidence = subject.lacksPods && creator && evidenceOf(scope, creator);
  if (!object || !creator || !evidence) return [];
  const coming = roomIsComing(scope);
  const round = `${object.metadata.generation} ${makersFinished(scope)}  ${coming}`;
  const fact = context.ask(`${object.metadata.uid} ${round}`, { type: "admission", ref: refOf(object) }, (last) =>
    last.type === "admission" && last.terminating
      ? 2000
      : last.at < context.startedAt + context.policy.timeoutMs
        ? 5000
        : 60_000,
  );
  if (!fact) return [];

  const current = evidence.last >= context.startedAt || !context.predates(creator);
  // A dry run of a pod says nothing about a StatefulSet's claims.
  const tried = fact.type === "admission" && !/persistentvolumeclaims? "/i.test(evidence.said);
  const confirmed = tried ? fact.refusal : null;
  const said = confirmed ?? evidence.said;
  const { cause, field, mayHeal, ...explanation } = readRefusal(said);
  const container =
    containersOf(object).find(({ name }) => said.includes(`"${name}"`) || said.includes(`for: ${name}`)) ??
    containersOf(object)[0];
  const surges = explanation.code === "quota-exceeded" && subject.hasOldPods;
  const finding: Finding = {
    ...explanation,
    fix: `${explanation.fix}${surges ? " Its old pods count until the new ones are ready; the Recreate strategy stops them first." : ""}`,
    message: `${subject.tracked.name} cannot start: ${cause}`,
    cannotStart: true,
    evidence: [said.replace(/^(Error creating: )?pods? "[^"]*" is forbidden: /, "")],
    path:
      field === "serviceAccountName"
        ? ["spec", "template", "spec", field]
        : field && container && [...container.path, field],
  };
  // Its back-off doubles up to a quarter of an hour.
  if (!confirmed && context.predates(creator)) context.nudge("touch", creator);
  if (tried && !confirmed) {
    // A pod of ours would be taken. If the controller's still are not, a name or its own rights are at fault.
    const persists = current && evidence.last > evidence.first + 3000 && !/exceeded quota|serviceaccount/.test(said);
    return persists ? [{ ...finding, finalAt: context.after(timeouts.grace, evidence.first) }] : [];
  }
  if (finding.code === "quota-exceeded" && (coming || (fact.type === "admission" && fact.terminating)))
    return [finding];
  const finalAt = mayHeal || !(confirmed ?? current) ? context.after(timeouts.grace, evidence.first) : IMMEDIATELY;
  // A new namespace gets its default ServiceAccount a moment after its first pods are asked for.
  return [{ ...finding, finalAt, hint: said.includes('serviceaccount "default"') }];
}
