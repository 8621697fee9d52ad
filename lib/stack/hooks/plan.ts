import { traitsOf } from "@/lib/kube/kinds";
import { refOf } from "@/lib/kube/object";
import { hookOf, type HookEvent, type HookPhase } from "@/lib/manifests/hooks";
import type { Manifest } from "@/lib/manifests/manifest";
import { objectLabel, type ObjectRef } from "@/lib/model/plan";
import { enumerate } from "@/lib/model/text";
import type { Decision, Step } from "@/lib/stack/plan/step";
import { marked } from "@/lib/stack/prepare/prepare";
import { isOurs, isPatch, type Stack } from "@/lib/stack/stack";

/** A Job or a Pod, which is made anew for each run and waited for. Any other hook is only applied. */
export function isRun(ref: ObjectRef): boolean {
  return /^(job|pod)$/.test(traitsOf(ref).readiness ?? "");
}

export function isHookManifest({ object }: Pick<Manifest, "object">): boolean {
  return hookOf(object) !== undefined && !isPatch(object);
}

function phasesOf({ object }: Manifest, events: readonly HookEvent[]): HookPhase[] {
  return hookOf(object)?.phases.filter((phase) => events.some((event) => phase.endsWith(event))) ?? [];
}

function moments(phases: HookPhase[]): string {
  return ["pre", "post"]
    .filter((side) => phases.some((phase) => phase.startsWith(side)))
    .map((side) => (side === "pre" ? "before" : "after"))
    .join(" and ");
}

function notesFor({ ref, manifest }: Pick<Decision, "ref" | "manifest">, phases: HookPhase[]): string[] {
  const rest = phases.some((phase) => phase.endsWith("delete")) ? "the rest is deleted" : "the rest is deployed";
  return [
    `${isRun(ref) ? "Runs" : "Is applied"} ${moments(phases)} ${rest}, as a ${enumerate(phases)} hook`,
    ...(hookOf(manifest.object)?.deletedOnSuccess ? ["Is deleted again afterwards"] : []),
  ];
}

const occasions: Record<string, string> = {
  install: "at launch",
  upgrade: "when a deploy changes something",
  rollback: "at a rollback",
  delete: "at teardown",
};

function resting(stack: Stack, { ref, manifest, body, live, entry, wipes }: Decision): Decision {
  const when = new Set(hookOf(manifest.object)?.phases.flatMap((phase) => occasions[phase.replace(/^\w+-/, "")] ?? []));
  const ours = live && isOurs(stack, live) ? { live, entry: { ...entry, ...ref, uid: live.metadata.uid }, wipes } : {};
  const notes = [`Is a hook that ${isRun(ref) ? "runs" : "is applied"} only ${[...when].join(" and ")}`];
  return { action: "unchanged", ref, manifest, body, ...ours, notes, phases: [] };
}

/** Turns what a plan would do with a hook, were it an ordinary object, into what these events call for. */
export function scheduleHook(stack: Stack, decision: Decision, events: readonly HookEvent[]): Decision {
  const { ref, manifest, live, entry } = decision;
  const phases = phasesOf(manifest, events);
  if (phases.length === 0) return resting(stack, decision);
  const consents = decision.consents?.filter((consent) => consent !== "--replace");
  const due = { ...decision, phases, consents, notes: [...notesFor(decision, phases), ...(decision.notes ?? [])] };
  if (!isRun(ref) || !entry) return due;
  return { ...due, action: live && decision.action !== "create" ? "replace" : "create", entry: ref };
}

/** The hooks among a stored revision's manifests that a teardown runs. */
export function deleteHooks(stack: Stack, manifests: readonly Manifest[]): Decision[] {
  return manifests.filter(isHookManifest).flatMap((manifest): Decision[] => {
    const [ref, phases] = [refOf(manifest.object), phasesOf(manifest, ["delete"])];
    if (phases.length === 0) return [];
    const notes = notesFor({ ref, manifest }, phases);
    return [{ action: "create", ref, manifest, body: marked(manifest.object, stack), entry: ref, phases, notes }];
  });
}

/** Those of one side, by weight and then by name, as Helm orders them. */
export function hooksInOrder<T extends Step>(steps: readonly T[], side: "pre" | "post"): T[] {
  const weight = ({ manifest }: Step): number => (manifest && hookOf(manifest.object)?.weight) ?? 0;
  const byName = ({ ref: a }: Step, { ref: b }: Step): number => Number(a.name > b.name) - Number(a.name < b.name);
  // Among equals, what a Job needs comes before the Job.
  return steps
    .filter(({ phases }) => phases?.some((phase) => phase.startsWith(side)))
    .sort((a, b) => weight(a) - weight(b) || Number(isRun(a.ref)) - Number(isRun(b.ref)) || byName(a, b));
}

export function summariseHooks(steps: readonly Step[]): string[] {
  return (["pre", "post"] as const).flatMap((side) => {
    const runs = hooksInOrder(steps, side).flatMap(({ ref }) => (isRun(ref) ? objectLabel(ref) : []));
    return runs.length > 0
      ? `Runs ${enumerate(runs)} ${side === "pre" ? "first" : "last"}, and waits for ${runs.length > 1 ? "each" : "it"}.`
      : [];
  });
}
