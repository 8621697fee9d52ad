import type { PodContainer } from "@/lib/rollout/container";
import type { ClusterEvent } from "@/lib/rollout/event";
import type { Finding } from "@/lib/rollout/finding";
import type { RolloutContext } from "@/lib/rollout/context";
import type { ObservedWorkload } from "@/lib/rollout/readiness/progress";
import type { Pod } from "@/lib/rollout/shapes";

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
