import { annotationKeys } from "@/lib/kube/labels";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import { removeAt, setAt, textAt } from "@/lib/kube/path";
import type { Findings } from "@/lib/model/problem";
import { traitsOf } from "@/lib/kube/kinds";
import { problemAt, type Manifest } from "./manifest";

const HELM_HOOK = "helm.sh/hook";
const ARGO_HOOK = "argocd.argoproj.io/hook";
const ARGO_WAVE = "argocd.argoproj.io/sync-wave";

export type HookEvent = "install" | "upgrade" | "rollback" | "delete" | "test";
/** Before the rest, in its wave, after the rest, or after a failure. */
export type HookSide = "pre" | "sync" | "post" | "fail";
export type HookPhase = `${HookSide}-${HookEvent}`;

export interface Hook {
  /** None for one that Argo CD skips. */
  phases: HookPhase[];
  /** Each phase's name in the tool's hook annotation. */
  names: Partial<Record<HookPhase, string>>;
  weight: number;
  deletedOnSuccess: boolean;
  deletedOnFailure: boolean;
}

const argoPhases: Record<string, HookPhase[]> = {
  PreSync: ["pre-install", "pre-upgrade"],
  Sync: ["sync-install", "sync-upgrade"],
  PostSync: ["post-install", "post-upgrade"],
  SyncFail: ["fail-install", "fail-upgrade"],
  PreDelete: ["pre-delete"],
  PostDelete: ["post-delete"],
};

function words(object: unknown, annotation: string): string[] {
  const text = textAt(object, ["metadata", "annotations", annotation]) ?? "";
  return text
    .toLowerCase()
    .split(",")
    .flatMap((word) => word.trim() || []);
}

function numberIn(object: unknown, annotation: string): number | undefined {
  const [word = ""] = words(object, annotation);
  return /^[-+]?\d+$/.test(word) ? Number(word) : undefined;
}

/** A test has no other objects to come before or after. Helm still takes `test-success`, its old name. */
function helmPhase(word: string): HookPhase | undefined {
  if (word === "test" || word === "test-success") return "sync-test";
  return /^(pre|post)-(install|upgrade|rollback|delete)$/.test(word) ? (word as HookPhase) : undefined;
}

/** The phases that an object's annotations name. As in Argo CD, Argo's annotation overrides Helm's. */
function phaseNames(object: unknown): Hook["names"] {
  const argo = words(object, ARGO_HOOK);
  const helm = words(object, HELM_HOOK).filter(helmPhase);
  if (argo.length === 0) return Object.fromEntries(helm.map((word) => [helmPhase(word), word]));
  const named = Object.entries(argoPhases).filter(([name]) => argo.includes(name.toLowerCase()));
  return Object.fromEntries(named.flatMap(([name, phases]) => phases.map((phase) => [phase, name])));
}

export function isHook(value: unknown): boolean {
  return words(value, ARGO_HOOK).length > 0 || words(value, HELM_HOOK).some(helmPhase);
}

export function isTestHook(value: unknown): boolean {
  return "sync-test" in phaseNames(value);
}

/** A hook that only a test runs is no part of a deploy. */
export function isTestOnly(value: unknown): boolean {
  return isTestHook(value) && Object.keys(phaseNames(value)).length === 1;
}

/** The annotations alone decide, so a chart, piped `helm template` output and a stored revision behave alike. */
export function hookOf(object: KubeObject): Hook | undefined {
  if (!isHook(object)) return undefined;
  const names = phaseNames(object);
  const policies = [HELM_HOOK, ARGO_HOOK].flatMap((hook) => words(object, `${hook}-delete-policy`));
  const [weight, wave] = [numberIn(object, `${HELM_HOOK}-weight`), numberIn(object, ARGO_WAVE)];
  return {
    phases: Object.keys(names) as HookPhase[],
    names,
    weight: (words(object, ARGO_HOOK).length > 0 ? (wave ?? weight) : (weight ?? wave)) ?? 0,
    deletedOnSuccess: policies.some((policy) => /^hook-?succeeded$/.test(policy)),
    deletedOnFailure: policies.some((policy) => /^hook-?failed$/.test(policy)),
  };
}

/** Argo CD's sync wave. Lower ones are applied first. */
export function waveOf(object: KubeObject): number {
  return hookOf(object)?.weight ?? numberIn(object, ARGO_WAVE) ?? 0;
}

/** A chart's object that has a hook for each tool means what it means to Helm. Changes it in place. */
export function preferHelmHook(value: unknown): void {
  if (words(value, HELM_HOOK).length > 0) removeAt(value, ["metadata", "annotations", ARGO_HOOK]);
}

/** A Job's pods have its name as a label. */
const LONGEST_JOB_NAME = 63;

function withSuffix(name: string, suffix: string): string {
  return name.slice(0, LONGEST_JOB_NAME - suffix.length) + suffix;
}

/**
 * Names a hook or a Job that has only a `generateName`, in place, since each run takes the place of the last. Such a Job
 * is meant to run at every deploy. `counts` numbers those with the same prefix.
 */
export function nameGenerated(value: unknown, counts: Map<string, number>): void {
  const [kind, prefix] = [textAt(value, ["kind"]), textAt(value, ["metadata", "generateName"])];
  if (!prefix || textAt(value, ["metadata", "name"]) || !(isHook(value) || kind === "Job")) return;
  const count = (counts.get(`${kind}/${prefix}`) ?? 0) + 1;
  counts.set(`${kind}/${prefix}`, count);
  setAt(value, ["metadata", "name"], withSuffix(prefix, `${isHook(value) ? "hook" : "job"}${count > 1 ? count : ""}`));
  const restart = ["metadata", "annotations", annotationKeys.restart];
  if (!isHook(value) && !textAt(value, restart)) setAt(value, restart, "always");
}

/** A Job or a Pod cannot be swapped for another of its name without running again, so the hook gets one of its own. */
export function renameRunningTwins(manifests: readonly Manifest[]): void {
  const runs = manifests.map(({ object }) => object).filter((object) => traitsOf(object).isRun);
  const ordinary = new Set(runs.filter((object) => !isHook(object)).map(labelOf));
  for (const object of runs.filter((run) => isHook(run) && ordinary.has(labelOf(run))))
    object.metadata.name = withSuffix(object.metadata.name, "-hook");
}

/** Leaves out what Argo CD skips and, as Helm does, hooks for a moment that it does not know. */
export function withoutIdleHooks<T extends Manifest>(manifests: readonly T[], findings: Findings): T[] {
  return manifests.filter((manifest) => {
    const { object } = manifest;
    const annotation = words(object, ARGO_HOOK).length > 0 ? ARGO_HOOK : HELM_HOOK;
    const named = words(object, annotation);
    if (named.length === 0 || Object.keys(phaseNames(object)).length > 0) return true;
    const unknown = named.find((word) => !/^(test-failure|skip)$/.test(word));
    if (!unknown) return false;
    const path = ["metadata", "annotations", annotation];
    if (annotation === ARGO_HOOK) {
      const message = `${labelOf(object)} is a hook for ${unknown}, and Argo CD has no such phase.`;
      const fix = `Write ${Object.keys(argoPhases).join(", ")} or Skip.`;
      findings.blockers.push(problemAt(manifest, path, { code: "unknown-hook", message, fix }));
    } else {
      const message = `${labelOf(object)} is skipped, because Helm has no hook ${unknown}.`;
      const fix = "Write pre- or post-, and install, upgrade, rollback or delete, or test. A chart's CRDs go in crds/.";
      findings.warnings.push(problemAt(manifest, path, { code: "unknown-hook", message, fix }));
    }
    return false;
  });
}
