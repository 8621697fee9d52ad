import type * as k8s from "@kubernetes/client-node";
import type { KubeObject, AsJson } from "@/lib/kube/object";
import type { PodReference } from "@/lib/kube/pod-spec";

type With<T, Key extends keyof T> = T & Required<Pick<T, Key>>;

/** A pod as the API's JSON has it, with the fields that the API server or this node always sets. */
export interface SimulatedPod extends KubeObject {
  spec: Omit<AsJson<k8s.V1PodSpec>, "containers" | "initContainers"> & {
    containers: SimulatedContainer[];
    initContainers?: SimulatedContainer[];
  };
  status: PodStatus;
}

export type SimulatedContainer = With<AsJson<k8s.V1Container>, "image">;

export type Terminated = With<AsJson<k8s.V1ContainerStateTerminated>, "reason" | "startedAt" | "finishedAt">;

export interface ContainerState {
  waiting?: { reason: string; message?: string };
  running?: { startedAt: string };
  terminated?: Terminated;
}

export interface SimulatedContainerStatus extends AsJson<k8s.V1ContainerStatus> {
  started: boolean;
  state: ContainerState;
  lastState: { terminated?: Terminated };
}

export interface PodStatus extends AsJson<k8s.V1PodStatus> {
  phase?: "Pending" | "Running" | "Succeeded" | "Failed";
  initContainerStatuses?: SimulatedContainerStatus[];
  containerStatuses?: SimulatedContainerStatus[];
}

export interface PodEvent {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
  container?: string;
}

/** The API keeps whole seconds. */
export function kubeTimestamp(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+Z$/, "Z");
}

export function statusesOf(status: PodStatus): SimulatedContainerStatus[] {
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
}

export function isFinished({ phase }: PodStatus): boolean {
  return phase === "Succeeded" || phase === "Failed";
}

/** What the cluster holds of the things that a pod needs in order to start. */
export interface Inputs {
  references: PodReference[];
  /** The data of each Secret and ConfigMap that exists, by `Kind/name`. */
  data: ReadonlyMap<string, Record<string, unknown>>;
}

export const NODE_NAME = "simulated";
