import { labelOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import type { Findings } from "@/lib/model/problem";
import { problemAt, type Manifest } from "./manifest";

const HOOK = "helm.sh/hook";

export type HookEvent = "install" | "upgrade" | "rollback" | "delete";
export type HookPhase = `${"pre" | "post"}-${HookEvent}`;

export interface Hook {
  phases: HookPhase[];
  weight: number;
  deletedOnSuccess: boolean;
  deletedOnFailure: boolean;
}

function words(object: unknown, annotation: string): string[] {
  const text = textAt(object, ["metadata", "annotations", annotation]) ?? "";
  return text
    .toLowerCase()
    .split(",")
    .flatMap((word) => word.trim() || []);
}

function isPhase(word: string): word is HookPhase {
  return /^(pre|post)-(install|upgrade|rollback|delete)$/.test(word);
}

export function isHook(value: unknown): boolean {
  return words(value, HOOK).some(isPhase);
}

/** The annotations alone decide, so a chart, piped `helm template` output and a stored revision behave alike. */
export function hookOf(object: KubeObject): Hook | undefined {
  const phases = words(object, HOOK).filter(isPhase);
  if (phases.length === 0) return undefined;
  const policies = words(object, `${HOOK}-delete-policy`);
  const [weight = ""] = words(object, `${HOOK}-weight`);
  return {
    phases,
    weight: /^[-+]?\d+$/.test(weight) ? Number(weight) : 0,
    deletedOnSuccess: policies.includes("hook-succeeded"),
    deletedOnFailure: policies.includes("hook-failed"),
  };
}

/** Leaves out test hooks and, as Helm does, hooks for a moment that it does not know. */
export function withoutIdleHooks<T extends Manifest>(manifests: readonly T[], findings: Findings): T[] {
  return manifests.filter((manifest) => {
    const named = words(manifest.object, HOOK);
    if (named.length === 0 || named.some(isPhase)) return true;
    const unknown = named.find((word) => !/^test(-success|-failure)?$/.test(word));
    if (unknown) {
      findings.warnings.push(
        problemAt(manifest, ["metadata", "annotations", HOOK], {
          code: "unknown-hook",
          message: `${labelOf(manifest.object)} is skipped, because Helm has no hook ${unknown}.`,
          fix: "Write pre- or post-, and install, upgrade, rollback or delete. A chart's CRDs go in crds/.",
        }),
      );
    }
    return false;
  });
}
