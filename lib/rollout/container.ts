import type { Path } from "@/lib/kube/path";
import { conditionOf, createdAt, timeOf } from "./shapes";
import type { ContainerSpec, ContainerStatus, Pod, Probe, Termination } from "./shapes";

export interface PodContainer {
  name: string;
  role: "init" | "sidecar" | "main";
  spec: ContainerSpec;
  status: ContainerStatus;
  /** The container's path, from the pod's root. */
  path: Path;
}

/** A pod's containers, in the order in which they start. */
export function containersIn(pod: Pod): PodContainer[] {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const read = (list: "initContainers" | "containers"): PodContainer[] =>
    (pod.spec?.[list] ?? []).map((spec) => ({
      name: spec.name,
      role: list === "containers" ? "main" : spec.restartPolicy === "Always" ? "sidecar" : "init",
      spec,
      status: statuses.find(({ name }) => name === spec.name) ?? { name: spec.name },
      path: ["spec", list, { name: spec.name }],
    }));
  return [...read("initContainers"), ...read("containers")];
}

export function lastExit({ status }: PodContainer): Termination | undefined {
  return status.state?.terminated ?? status.lastState?.terminated;
}

/** A container that could not be started has the epoch for its start. */
export function startOfRun(exit: Termination): number {
  return timeOf(exit.startedAt) || timeOf(exit.finishedAt);
}

export function lengthOfRun(exit: Termination): number {
  return Math.max(0, timeOf(exit.finishedAt) - startOfRun(exit));
}

export function runningSince({ status }: PodContainer): number | undefined {
  return status.state?.running && timeOf(status.state.running.startedAt);
}

export function hasProbe({ spec }: PodContainer): boolean {
  return Boolean(spec.readinessProbe ?? spec.startupProbe);
}

/** How long into a run a probe has been tried this often, at the latest. By default, often enough to kill it. */
export function probeTime(probe: Probe, tries: number = probe.failureThreshold ?? 3): number {
  return ((probe.initialDelaySeconds ?? 0) + tries * (probe.periodSeconds ?? 10)) * 1000;
}

export function hasRunAnything(pod: Pod): boolean {
  return containersIn(pod).some((container) => container.status.state?.running ?? lastExit(container));
}

/** Whether the pod's volumes are mounted and its network is set up. */
export function isSetUp(pod: Pod): boolean {
  return hasRunAnything(pod) || conditionOf(pod, "PodReadyToStartContainers", "True") !== undefined;
}

export function hasEnded(pod: Pod): boolean {
  return pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
}

export function isReady(pod: Pod): boolean {
  return conditionOf(pod, "Ready", "True") !== undefined;
}

/** Since when it has been ready, or has not been. */
export function readinessSince(pod: Pod): number {
  return timeOf(conditionOf(pod, "Ready")?.lastTransitionTime) || createdAt(pod);
}
