import { keyOf } from "@/lib/kube/object";
import { referencesOf, type PodReference } from "@/lib/kube/pod-spec";
import { enumerate } from "@/lib/model/text";
import { containersIn, isSetUp, readinessSince } from "@/lib/rollout/container";
import { IMMEDIATELY, type Finding, timeouts, quoted } from "@/lib/rollout/finding";
import type { Fact } from "@/lib/rollout/lookup";
import { reportOf } from "@/lib/rollout/readiness/custom";
import type { Report } from "@/lib/rollout/readiness/reported";
import type { Promised } from "@/lib/rollout/tracked";
import { isReplaceable, makersFinished, type PodScope, type CauseRule } from "./scope";

const SET_UP_MS = 2000;
/** Every pod mounts this ConfigMap, and the cluster makes it a moment after the namespace. */
const CLUSTER_CA = "kube-root-ca.crt";

/** For an annotated Ingress or Gateway, cert-manager makes a Certificate with the Secret's name. */
function certificateReport({ context, pod }: PodScope, { name }: Promised): Report | undefined {
  const ref = { apiVersion: "cert-manager.io/v1", kind: "Certificate", namespace: pod.metadata.namespace, name };
  const fact = context.ask(keyOf(ref), { type: "object", ref });
  return fact?.type === "object" && fact.object ? reportOf(fact.object) : undefined;
}

/** Turns the finding that an input is missing into one that waits for the controller that is to provide it. */
function awaitingController(scope: PodScope, missing: Finding, promised: Promised): Finding {
  const { by, kind, name } = promised;
  const own = promised.for === `${kind}/${name}`;
  const report = /^(Ingress|Gateway|ListenerSet)\//.test(promised.for) ? certificateReport(scope, promised) : undefined;
  const asked = own ? `Its annotation asks ${by} to fill it.` : `${promised.for} asks ${by} to make it.`;
  const finding = {
    ...missing,
    evidence: [...(missing.evidence ?? []), report?.source && `Certificate/${name}: ${report.source}`],
    message: `${missing.message} ${asked}`,
    fix: `Check that ${by} is running and what it says of ${promised.for}. If it is only slow, raise --timeout.`,
  };
  if (report?.state !== "failed") return { ...finding, hint: true, finalAt: undefined };
  const message = `${missing.message} ${by} has failed to make it for ${promised.for}: ${quoted(report.message ?? "")}`;
  // An earlier failure may be about a spec that this deploy has corrected.
  const isNew = report.since >= scope.context.startedAt || !scope.context.predates(scope.pod);
  const fix = `Correct what it names; \`kubectl describe certificate ${name}\` says more.`;
  return { ...finding, message, fix, finalAt: isNew ? IMMEDIATELY : scope.context.after(timeouts.grace, 0) };
}

export function isAboutAnInput(words: string): boolean {
  return /(secret|configmap)s? "[^"]+" not found|couldn't find key|references non-existent \w+ key/.test(words);
}

export function lookUpKeys(
  scope: PodScope,
  { kind, name }: PodReference,
): (Fact & { type: "keys" | "unknown" }) | undefined {
  const ref = { apiVersion: "v1", kind, namespace: scope.pod.metadata.namespace, name };
  return scope.context.ask(`${keyOf(ref)} ${makersFinished(scope)}`, { type: "keys", ref });
}

/** The kubelet's error about a pod's Secrets and ConfigMaps. For a volume, that is only in events. */
function complaintOf({ pod, context }: PodScope): string | undefined {
  const waiting = containersIn(pod).map(({ status }) => status.state?.waiting?.message ?? "");
  const mounts = isSetUp(pod) ? [] : context.eventsOf(pod).filter(({ reason }) => reason === "FailedMount");
  return [...mounts.map(({ message }) => message), ...waiting].findLast(isAboutAnInput);
}

function reader({ through, via, container }: PodReference): string {
  if (through === "envFrom") return `Container ${container} takes its variables from it.`;
  return through === "volume" ? `Volume ${via} mounts it.` : `Variable ${via} reads it.`;
}

function missingObject(scope: PodScope, reference: PodReference): Finding {
  const { kind, name } = reference;
  return {
    code: `missing-${kind.toLowerCase()}`,
    topic: name,
    message: `${scope.subject.tracked.name} cannot start: ${kind} "${name}" does not exist.`,
    cannotStart: true,
    fix: `${reader(reference)} Add it to the manifests or to the project's \`copy\` list, create it in the namespace ${scope.pod.metadata.namespace}, or correct the name.`,
  };
}

function missingKeys(scope: PodScope, reference: PodReference, lacking: string[], present?: string[]): Finding {
  const { kind, name } = reference;
  const plain = (key: string): string => key.toLowerCase().replace(/[^a-z0-9]/g, "");
  const near = present?.find((key) => lacking.some((wanted) => plain(wanted) === plain(key)));
  const keys = enumerate(lacking.map((key) => `"${key}"`));
  return {
    code: "missing-key",
    topic: `${kind} ${name} ${keys}`,
    message: `${scope.subject.tracked.name} cannot start: ${kind} "${name}" has no key ${keys}.`,
    cannotStart: true,
    evidence: [present && `${kind} "${name}" has ${present.length > 0 ? enumerate(present, 12) : "no keys"}.`],
    fix: `${reader(reference)} ${near ? `Did you mean "${near}"? Otherwise add` : "Add"} the key to the ${kind}, or mark the reference optional.`,
  };
}

function check(
  scope: PodScope,
  reference: PodReference,
  complaint: string,
  present?: string[] | null,
): Finding | undefined {
  if (present === null) return missingObject(scope, reference);
  if (present) {
    const lacking = reference.keys.filter((key) => !present.includes(key));
    return lacking.length > 0 ? missingKeys(scope, reference, lacking, present) : undefined;
  }
  // The object may not be read, so the kubelet's message is the only evidence.
  const { kind, name, keys, via } = reference;
  if (complaint.includes(`${kind.toLowerCase()} "${name}" not found`)) return missingObject(scope, reference);
  const named = keys.filter(
    (key) =>
      complaint.endsWith(`key ${key} in ${kind} ${scope.pod.metadata.namespace}/${name}`) ||
      (complaint.includes(`volume "${via}"`) && complaint.includes(`key: ${key}`)),
  );
  return named.length > 0 ? missingKeys(scope, reference, named) : undefined;
}

/** The kubelet names one missing thing at a time. Every reference is looked up, so that one deploy shows them all. */
export const missingInputs: CauseRule<PodScope> = (scope) => {
  const { context, pod } = scope;
  const complaint = complaintOf(scope) ?? "";
  // A busy kubelet's events come minutes late, so the volumes of a pod that is slow to set up are looked at anyway.
  if (!complaint && (isSetUp(pod) || !context.reached(readinessSince(pod) + SET_UP_MS))) return undefined;
  const references = referencesOf(pod).filter(
    ({ kind, name, optional, through }) =>
      (kind === "Secret" || kind === "ConfigMap") &&
      name !== CLUSTER_CA &&
      !optional &&
      (complaint ? through !== "imagePullSecret" : through === "volume"),
  );
  const facts = references.map((reference) => lookUpKeys(scope, reference));
  if (facts.includes(undefined)) return [];
  const findings = references.flatMap((reference, index): Finding[] => {
    const fact = facts[index];
    const confirmed = fact?.type === "keys";
    const found = check(scope, reference, complaint, confirmed ? fact.keys : undefined);
    if (!found) return [];
    const named = [reference.name, ...reference.keys].some((word) => complaint.includes(word));
    const evidence = [
      named ? complaint : `Looked up in the namespace ${pod.metadata.namespace}.`,
      ...(found.evidence ?? []),
    ];
    const finalAt = confirmed ? IMMEDIATELY : context.after(timeouts.grace, readinessSince(pod));
    const { kind, name, container, path } = reference;
    const missing = { ...found, evidence, finalAt, mayBeMade: true, container, path };
    const promised = scope.subject.tracked.promised?.find((one) => one.kind === kind && one.name === name);
    // A Secret that was made whole, and lacks a key, will not gain it.
    const isFilled = promised?.for === `${kind}/${name}`;
    return [
      promised && (isFilled || found.code !== "missing-key") ? awaitingController(scope, missing, promised) : missing,
    ];
  });
  if (!complaint) return findings.length > 0 ? findings : undefined;
  const inVolume = complaint.includes("MountVolume");
  if (findings.length === 0 || (context.predates(pod) && facts.some((fact) => fact?.type === "unknown"))) {
    // A mount is tried again only after a back-off of up to two minutes, which nothing else shortens.
    const stuck =
      inVolume &&
      isReplaceable(scope) &&
      context.predates(pod) &&
      context.reached(readinessSince(pod) + timeouts.grace);
    if (stuck) context.nudge("replace", pod);
    else if (!inVolume) context.nudge("touch", pod);
  }
  // What was missing is there, so a volume may be failing for another reason now.
  return findings.length === 0 && inVolume ? undefined : findings;
};
