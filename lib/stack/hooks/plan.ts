import { traitsOf } from "@/lib/kube/kinds";
import { refOf } from "@/lib/kube/object";
import { hookOf, waveOf, type HookEvent, type HookPhase, type HookSide } from "@/lib/manifests/hooks";
import type { Manifest } from "@/lib/manifests/manifest";
import { objectLabel } from "@/lib/model/names";
import { changesCluster } from "@/lib/model/plan";
import { count, enumerate } from "@/lib/model/text";
import type { Decision, PlanStep } from "@/lib/stack/plan/step";
import { marked } from "@/lib/stack/prepare/prepare";
import { isOurs, isPatch, type Stack } from "@/lib/stack/stack";

export function isHookManifest({ object }: Pick<Manifest, "object">): boolean {
  return hookOf(object) !== undefined && !isPatch(object);
}

function phasesOf({ object }: Manifest, events: readonly HookEvent[]): HookPhase[] {
  return hookOf(object)?.phases.filter((phase) => events.some((event) => phase.endsWith(event))) ?? [];
}

const moments: Record<HookSide, string> = { pre: "before", sync: "while", post: "after", fail: "if" };

function notesFor({ ref, manifest }: Pick<Decision, "ref" | "manifest">, phases: HookPhase[]): string[] {
  const hook = hookOf(manifest.object);
  const sides = (["pre", "sync", "post"] as const).filter((side) => runsAt({ phases }, side));
  const rest = phases.some((phase) => phase.endsWith("delete")) ? "the rest is deleted" : "the rest is deployed";
  const when = [
    ...(sides.length > 0 ? [`${sides.map((side) => moments[side]).join(" and ")} ${rest}`] : []),
    ...(runsAt({ phases }, "fail") ? [`${moments.fail} the deploy fails`] : []),
  ];
  const names = new Set(phases.map((phase) => hook?.names[phase] ?? phase));
  return [
    `${traitsOf(ref).isRun ? "Runs" : "Is applied"} ${when.join(", and ")}, as a ${enumerate([...names])} hook`,
    ...(hook?.deletedOnSuccess ? ["Is deleted again afterwards"] : []),
  ];
}

function runsAt({ phases }: Pick<PlanStep, "phases">, side: HookSide): boolean {
  return phases?.some((phase) => phase.startsWith(side)) === true;
}

const occasions: Record<string, string> = {
  install: "at launch",
  upgrade: "when a deploy changes something",
  rollback: "at a rollback",
  delete: "at teardown",
  test: "in a test",
};

function idleHook(stack: Stack, { ref, manifest, body, live, entry, wipes }: Decision): Decision {
  const occasionOf = (phase: HookPhase): string | undefined =>
    phase.startsWith("fail") ? "when a deploy fails" : occasions[phase.replace(/^\w+-/, "")];
  const when = [...new Set(hookOf(manifest.object)?.phases.flatMap((phase) => occasionOf(phase) ?? []))];
  const ours = live && isOurs(stack, live) ? { live, entry: { ...entry, ...ref, uid: live.metadata.uid }, wipes } : {};
  const does = `${traitsOf(ref).isRun ? "runs" : "is applied"} only ${when.join(" and ")}`;
  const notes = [`Is a hook that ${when.length > 0 ? does : "is skipped"}`];
  return { action: "unchanged", ref, manifest, body, ...ours, notes, phases: [] };
}

/** Turns what a plan would do with a hook, were it an ordinary object, into what these events call for. */
export function scheduleHook(stack: Stack, decision: Decision, events: readonly HookEvent[]): Decision {
  const { ref, manifest, live, entry } = decision;
  const phases = phasesOf(manifest, events);
  if (phases.length === 0) return idleHook(stack, decision);
  if (phases.every((phase) => phase.startsWith("fail"))) {
    const idle = idleHook(stack, decision);
    return { ...idle, phases, entry: idle.entry ?? (live ? undefined : ref) };
  }
  const consents = decision.consents?.filter((consent) => consent !== "--replace");
  const due = { ...decision, phases, consents, notes: [...notesFor(decision, phases), ...(decision.notes ?? [])] };
  if (!traitsOf(ref).isRun || !entry) return due;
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
export function hooksInOrder<T extends PlanStep>(steps: readonly T[], side: HookSide): T[] {
  const weight = ({ manifest }: PlanStep): number => (manifest && hookOf(manifest.object)?.weight) ?? 0;
  const byName = ({ ref: a }: PlanStep, { ref: b }: PlanStep): number =>
    Number(a.name > b.name) - Number(a.name < b.name);
  // Among equals, what a Job needs comes before the Job.
  const rank = ({ ref }: PlanStep): number => (traitsOf(ref).isRun ? 1 : 0);
  return steps
    .filter((step) => runsAt(step, side))
    .sort((a, b) => weight(a) - weight(b) || rank(a) - rank(b) || byName(a, b));
}

/** The ordinary objects and the hooks that run among them, by Argo CD's sync waves. */
export function wavesOf<T extends PlanStep>(steps: readonly T[]): T[][] {
  const waves = new Map<number, T[]>();
  for (const step of steps) {
    if (!step.manifest || (step.phases && !runsAt(step, "sync"))) continue;
    const number = waveOf(step.manifest.object);
    const wave = waves.get(number) ?? [];
    wave.push(step);
    waves.set(number, wave);
  }
  return [...waves].sort(([a], [b]) => a - b).map(([, wave]) => wave);
}

export function summariseOrder(steps: readonly PlanStep[]): string[] {
  const words = { pre: "first", sync: "with the rest", post: "last" };
  const waves = wavesOf(steps.filter((step) => changesCluster(step) && step.manifest?.file)).length;
  const runs = (["pre", "sync", "post"] as const).flatMap((side) => {
    const names = hooksInOrder(steps, side).flatMap(({ ref }) => (traitsOf(ref).isRun ? objectLabel(ref) : []));
    return names.length > 0
      ? `Runs ${enumerate(names)} ${words[side]}, and waits for ${names.length > 1 ? "each" : "it"}.`
      : [];
  });
  return [...(waves > 1 ? [`Applies in ${count(waves, "wave")}, each once the one before is ready.`] : []), ...runs];
}
