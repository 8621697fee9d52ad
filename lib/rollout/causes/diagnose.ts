import { traitsOf } from "@/lib/kube/kinds";
import { containersIn, type PodContainer } from "@/lib/rollout/container";
import type { Finding } from "@/lib/rollout/finding";
import { hasProvedItself } from "@/lib/rollout/readiness/settled";
import { podClaims } from "./claim";
import { crashing } from "./crash";
import { failedJob, failedPods, vanishedPods } from "./ended";
import { failedPull, unusableImage } from "./image";
import { stillAwaited } from "./image-wait";
import { isAboutAnInput, missingInputs } from "./inputs";
import { heldUnready, notCreated, notSetUp } from "./kubelet";
import { failingProbe } from "./probe";
import { refusedPods } from "./refusal";
import { unscheduled } from "./scheduling";
import type { ContainerSite, PodSite, Rule, Site } from "./site";

/** In each list the first rule that has something to say is heard. */
const podRules: Rule<PodSite>[] = [podClaims, unscheduled, missingInputs, notSetUp, heldUnready];
const containerRules: Rule<ContainerSite>[] = [unusableImage, failedPull, notCreated, wrongPortOrCrash];

/** A probe at the wrong port is the cause even of a container that has crashed before. */
function wrongPortOrCrash(site: ContainerSite): Finding[] | undefined {
  const probe = failingProbe(site);
  return probe?.[0]?.hint === false ? probe : (crashing(site) ?? probe);
}

function firstOf<S extends Site>(rules: Rule<S>[], site: S): Finding[] {
  for (const rule of rules) {
    const findings = rule(site);
    if (findings) return findings;
  }
  return [];
}

function isSuspect(container: PodContainer, { pod, context, subject }: PodSite): boolean {
  const { state } = container.status;
  if (isAboutAnInput(state?.waiting?.message ?? "")) return false;
  const meantToEnd =
    container.role === "init" || (container.role === "main" && (pod.spec?.restartPolicy ?? "Always") !== "Always");
  if (meantToEnd && state?.terminated?.exitCode === 0) return false;
  return (subject.readiness === "job" && container.role === "main") || !hasProvedItself(container, pod, context);
}

function inPod(site: PodSite): Finding[] {
  const ofContainers = containersIn(site.pod)
    .filter((container) => isSuspect(container, site))
    .flatMap((container) =>
      firstOf(containerRules, { ...site, container }).map((finding) => ({ ...finding, container: container.name })),
    );
  return [...firstOf(podRules, site), ...ofContainers].map((finding) => ({ pod: site.pod.metadata.name, ...finding }));
}

/** Everything that holds up one workload. Ten pods with one cause give one finding. */
export function diagnose(site: Site): Finding[] {
  const { subject } = site;
  if (subject.done) return [];
  if (subject.findings) return subject.findings;
  if (subject.finished === "failed") return failedJob(site);
  const template = traitsOf(subject.tracked).podTemplate ?? [];
  // The pod that has gone furthest wrong speaks for the others, and comes first so that only its log is read.
  const restarts = (pod: PodSite["pod"]): number =>
    Math.max(0, ...containersIn(pod).map(({ status }) => status.restartCount ?? 0));
  const pods = (subject.unsettled ?? []).toSorted(
    (a, b) => restarts(b) - restarts(a) || a.metadata.name.localeCompare(b.metadata.name),
  );
  const ofPods = [...failedPods(site), ...vanishedPods(site), ...pods.flatMap((pod) => inPod({ ...site, pod }))].map(
    (finding) => ({
      ...finding,
      path: finding.path && [...template, ...finding.path],
    }),
  );
  const findings: Finding[] = [...refusedPods(site), ...ofPods, ...stillAwaited(site)];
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
