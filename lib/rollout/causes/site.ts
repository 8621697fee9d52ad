import type { PodContainer } from "@/lib/rollout/container";
import type { ClusterEvent } from "@/lib/rollout/event";
import type { Finding } from "@/lib/rollout/finding";
import type { Subject } from "@/lib/rollout/readiness/subject";
import type { RolloutContext } from "@/lib/rollout/context";
import type { Pod } from "@/lib/rollout/shapes";

/** One workload that is not ready, among the others. */
export interface Site {
  context: RolloutContext;
  subject: Subject;
  all: Subject[];
}

export interface PodSite extends Site {
  pod: Pod;
}

export interface ContainerSite extends PodSite {
  container: PodContainer;
}

/** `undefined` leaves the matter to the next rule. An empty list ends the search: the evidence is out of date. */
export type Rule<S extends Site> = (site: S) => Finding[] | undefined;

/** The start of a sentence: `web`, or `web's init container migrate`. */
export function who({ subject, container, pod }: ContainerSite): string {
  const { name } = subject.tracked;
  if (container.role === "main" && (container.name === name || pod.spec?.containers?.length === 1)) return name;
  return `${name}'s ${{ init: "init container", sidecar: "sidecar", main: "container" }[container.role]} ${container.name}`;
}

export function eventsOfContainer({ context, pod, container }: ContainerSite): ClusterEvent[] {
  return context.eventsOf(pod).filter((event) => event.container === container.name);
}

/** Whether a controller would make the same pod again, and the manifest does not say to leave it. */
export function isReplaceable({ subject, pod }: PodSite): boolean {
  return subject.readiness !== "pod" && !subject.held?.includes(pod);
}

/**
 * Changes whenever a Job or a custom object finishes. In a lookup's key it makes sure that what they have made is
 * looked for anew.
 */
export function makersFinished({ all, context }: Site): number {
  return all.filter(({ makesUntil }) => makesUntil !== undefined && context.reached(makesUntil)).length;
}
