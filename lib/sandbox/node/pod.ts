import type { Condition, KubeObject } from "@/lib/kube/object";

/** The parts of a pod that the node reads and writes, as the API's JSON has them. */
export interface Pod extends KubeObject {
  spec: {
    containers: ContainerSpec[];
    initContainers?: ContainerSpec[];
    restartPolicy?: "Always" | "OnFailure" | "Never";
    readinessGates?: { conditionType: string }[];
  };
  status: PodStatus;
}

export interface ContainerSpec {
  name: string;
  image: string;
  imagePullPolicy?: "Always" | "IfNotPresent" | "Never";
  /** `Always` makes an init container a sidecar. */
  restartPolicy?: string;
  readinessProbe?: object;
  env?: { name: string; value?: string }[];
  volumeMounts?: { name: string }[];
}

export interface Terminated {
  exitCode: number;
  reason: string;
  startedAt: string;
  finishedAt: string;
  containerID?: string;
}

export interface ContainerState {
  waiting?: { reason: string; message?: string };
  running?: { startedAt: string };
  terminated?: Terminated;
}

export interface ContainerStatus {
  name: string;
  image: string;
  imageID: string;
  containerID?: string;
  ready: boolean;
  started: boolean;
  restartCount: number;
  state: ContainerState;
  lastState: { terminated?: Terminated };
}

export interface PodStatus {
  phase?: "Pending" | "Running" | "Succeeded" | "Failed";
  conditions?: Condition[];
  initContainerStatuses?: ContainerStatus[];
  containerStatuses?: ContainerStatus[];
  startTime?: string;
  hostIP?: string;
  podIP?: string;
  podIPs?: { ip: string }[];
}

export interface PodEvent {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
  container?: string;
}

/** The API keeps whole seconds. */
export function timestamp(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+Z$/, "Z");
}

export function statusesOf(status: PodStatus): ContainerStatus[] {
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
}

export function isFinished({ phase }: PodStatus): boolean {
  return phase === "Succeeded" || phase === "Failed";
}
