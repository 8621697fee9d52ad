import { traitsOf } from "@/lib/kube/kinds";
import { containersIn, type PodContainer } from "@/lib/rollout/container";
import type { Finding } from "@/lib/rollout/finding";
import { hasProvedItself } from "@/lib/rollout/readiness/settled";
import { podClaims } from "./claim";
import { crashing, failedJob, failedPods, vanishedPods } from "./ended";
import { failedPull, unusableImage, stillAwaited } from "./image";
import { isAboutAnInput, missingInputs } from "./inputs";
import { heldUnready, notCreated, notSetUp } from "./kubelet";
import { failingProbe } from "./probe";
import { refusedPods } from "./refusal";
import { unscheduled } from "./scheduling";
import type { ContainerScope, PodScope, CauseRule, WorkloadScope } from "./scope";

/** In each list the first rule that returns findings decides. */
const podRules: CauseRule<PodScope>[] = [podClaims, unscheduled, missingInputs, notSetUp, heldUnready];
const containerRules: CauseRule<ContainerScope>[] = [unusableImage, failedPull, notCreated, wrongPortOrCrash];

/** A probe at the wrong port is the cause even of a container that has crashed before. */
function wrongPortOrCrash(scope: ContainerScope): Finding[] | undefined {
  const probe = failingProbe(scope);
  return probe?.[0]?.hint === false ? probe : (crashing(scope) ?? probe);
}

function firstOf<S extends WorkloadScope>(rules: CauseRule<S>[], scope: S): Finding[] {
  for (const rule of rules) {
    const findings = rule(scope);
    if (findings) return findings;
  }
  return [];
}

function isSuspect(container: PodContainer, { pod, context, subject }: PodScope): boolean {
  const { state } = container.status;
  if (isAboutAnInput(state?.waiting?.message ?? "")) return false;
  const meantToEnd =
    container.role === "init" || (container.role === "main" && (pod.spec?.restartPolicy ?? "Always") !== "Always");
  if (meantToEnd && state?.terminated?.exitCode === 0) return false;
  return (subject.readiness === "job" && container.role === "main") || !hasProvedItself(container, pod, context);
}

function inPod(scope: PodScope): Finding[] {
  const ofContainers = containersIn(scope.pod)
    .filter((container) => isSuspect(container, scope))
    .flatMap((container) =>
      firstOf(containerRules, { ...scope, container }).map((finding) => ({ ...finding, container: container.name })),
    );
  const findings = [...firstOf(podRules, scope), ...ofContainers];
  return findings.map((finding) => ({ pod: scope.pod.metadata.name, ...finding }));
}

/** Everything that holds up one workload. Ten pods with one cause give one finding. */
export function diagnose(scope: WorkloadScope): Finding[] {
  const { subject } = scope;
  if (subject.done) return [];
  if (subject.findings) return subject.findings;
  if (subject.finished === "failed") return failedJob(scope);
  const template = traitsOf(subject.tracked).podTemplate ?? [];
  // The pod with the gravest problem represents the workload, and comes first so that only its log is read.
  const restarts = (pod: PodScope["pod"]): number =>
    Math.max(0, ...containersIn(pod).map(({ status }) => status.restartCount ?? 0));
  const pods = (subject.unsettled ?? []).toSorted(
    (a, b) => restarts(b) - restarts(a) || a.metadata.name.localeCompare(b.metadata.name),
  );
  const ofPods = [...failedPods(scope), ...vanishedPods(scope), ...pods.flatMap((pod) => inPod({ ...scope, pod }))];
  const inTemplate = ofPods.map((finding) => ({ ...finding, path: finding.path && [...template, ...finding.path] }));
  const findings: Finding[] = [...refusedPods(scope), ...inTemplate, ...stillAwaited(scope)];
  const byCause = new Map<string, Finding>();
  for (const finding of findings) {
    const key = `${finding.code} ${finding.topic ?? finding.container}`;
    const known = byCause.get(key);
    if (!known || isGraver(finding, known)) byCause.set(key, finding);
  }
  return [...byCause.values()];
}

function isGraver(finding: Finding, than: Finding): boolean {
  if (Boolean(finding.hint) !== Boolean(than.hint)) return !finding.hint;
  return (
    (finding.finalAt ?? Infinity) < (than.finalAt ?? Infinity) || (finding.exits?.count ?? 0) > (than.exits?.count ?? 0)
  );
}
