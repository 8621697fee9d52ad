import type { PodContainer } from "@/lib/rollout/container";
import type { ClusterEvent } from "@/lib/rollout/event";
import { IMMEDIATELY, type Finding } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import type { ObservedWorkload } from "@/lib/rollout/readiness/progress";
import { wordsOf, type Pod } from "@/lib/rollout/shapes";
import type { Tracked } from "@/lib/rollout/tracked";

/** The input of a rule: one workload that is not ready, and all the workloads of its rollout. */
export interface WorkloadScope {
  context: RolloutContext;
  subject: ObservedWorkload;
  all: ObservedWorkload[];
}

export interface PodScope extends WorkloadScope {
  pod: Pod;
}

export interface ContainerScope extends PodScope {
  container: PodContainer;
}

/** `undefined` leaves the matter to the next rule. An empty list ends the search: the evidence is out of date. */
export type CauseRule<S extends WorkloadScope> = (scope: S) => Finding[] | undefined;

/** The start of a sentence: `web`, or `web's init container migrate`. */
export function containerLabel({ subject, container, pod }: ContainerScope): string {
  const { name } = subject.tracked;
  if (container.role === "main" && (container.name === name || pod.spec?.containers?.length === 1)) return name;
  return `${name}'s ${{ init: "init container", sidecar: "sidecar", main: "container" }[container.role]} ${container.name}`;
}

/** The finding for a container that the kubelet leaves waiting. `cause` ends the sentence "web cannot start: …". */
export function stuckWaiting(scope: ContainerScope, code: string, cause: string, fix: string, field: string): Finding {
  const { status, path } = scope.container;
  const message = `${containerLabel(scope)} cannot start: ${cause}`;
  const evidence = [wordsOf(status.state?.waiting ?? {})];
  return { code, message, cannotStart: true, evidence, fix, path: [...path, field], finalAt: IMMEDIATELY };
}

export function eventsOfContainer({ context, pod, container }: ContainerScope): ClusterEvent[] {
  return context.eventsOf(pod).filter((event) => event.container === container.name);
}

/** Whether a controller would make the same pod again, and the manifest does not say to leave it. */
export function isReplaceable({ subject, pod }: PodScope): boolean {
  return subject.readiness !== "pod" && !subject.held?.includes(pod);
}

/**
 * Changes whenever a Job or a custom object finishes. In a lookup's key it makes sure that what they have made is
 * looked for anew.
 */
export function makersFinished({ all, context }: WorkloadScope): number {
  return all.filter(({ makesUntil }) => makesUntil !== undefined && context.reached(makesUntil)).length;
}

function linesUnder(prefix: string, context: RolloutContext): string[] {
  return context.recall(`log ${prefix}`).flatMap((fact) => (fact.type === "log" ? fact.lines : []));
}

/**
 * The last lines of a container's last run, or of the one that is going on; undefined until they have been read once.
 * There is one key for all of a workload's pods and runs, so that evidence does not vanish between two crashes.
 */
export function logOf(scope: ContainerScope, which: "ended" | "running"): string[] | undefined {
  const { context, subject, pod, container } = scope;
  const { state, restartCount = 0 } = container.status;
  const previous = which === "ended" && !state?.terminated;
  const run = `${pod.metadata.uid} ${restartCount - (previous && state?.running ? 1 : 0)} ${which}`;
  const where = { namespace: pod.metadata.namespace ?? "", pod: pod.metadata.name, container: container.name };
  const key = `${subject.tracked.uid} ${container.name} `;
  const question = { type: "log", ...where, previous, run, otherwise: linesUnder(key, context) } as const;
  const fact = context.ask(key, question, (last) => {
    if (last.type === "unknown") return 60_000;
    return last.run !== run ? 0 : which === "running" ? 60_000 : Infinity;
  });
  if (!fact) return undefined;
  return fact.type === "log" ? fact.lines : [`The log cannot be read. ${fact.reason}`];
}

/** The log lines that were read while the workload still had pods. */
export function rememberedLog(tracked: Tracked, context: RolloutContext): string[] {
  return linesUnder(tracked.uid, context);
}
