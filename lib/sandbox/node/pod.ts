import type { Condition, KubeObject } from "@/lib/kube/object";
import type { PodReference } from "@/lib/kube/pod-spec";

/** The parts of a pod that the node reads and writes, as the API's JSON has them. */
export interface SimulatedPod extends KubeObject {
  spec: {
    containers: SimulatedContainer[];
    initContainers?: SimulatedContainer[];
    restartPolicy?: "Always" | "OnFailure" | "Never";
    readinessGates?: { conditionType: string }[];
  };
  status: PodStatus;
}

export interface SimulatedContainer {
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

export interface SimulatedContainerStatus {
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
  initContainerStatuses?: SimulatedContainerStatus[];
  containerStatuses?: SimulatedContainerStatus[];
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
