import type { Condition, JsonMap, KubeObject } from "@/lib/kube/object";
import { itemsAt, valueAt } from "@/lib/kube/path";

interface ProbeTarget {
  port?: number | string;
  path?: string;
}

export interface Probe {
  httpGet?: ProbeTarget;
  tcpSocket?: ProbeTarget;
  grpc?: ProbeTarget;
  initialDelaySeconds?: number;
  periodSeconds?: number;
  failureThreshold?: number;
}

export interface ContainerSpec {
  name: string;
  image?: string;
  restartPolicy?: string;
  ports?: { containerPort: number; name?: string }[];
  resources?: { requests?: Record<string, string>; limits?: Record<string, string> };
  readinessProbe?: Probe;
  livenessProbe?: Probe;
  startupProbe?: Probe;
  lifecycle?: { postStart?: object };
}

export interface Termination {
  exitCode: number;
  reason?: string;
  message?: string;
  startedAt?: string | null;
  finishedAt?: string | null;
}

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: { startedAt?: string };
  terminated?: Termination;
}

export interface ContainerStatus {
  name: string;
  ready?: boolean;
  restartCount?: number;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends KubeObject {
  spec?: {
    containers?: ContainerSpec[];
    initContainers?: ContainerSpec[];
    nodeName?: string;
    nodeSelector?: Record<string, string>;
    restartPolicy?: string;
  };
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    nominatedNodeName?: string;
    observedGeneration?: number;
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

export function isPod(object: KubeObject): object is Pod {
  return object.kind === "Pod" && object.apiVersion === "v1";
}

/** 0 for a time that is not given. */
export function timeOf(text: unknown): number {
  return (typeof text === "string" && Date.parse(text)) || 0;
}

export function createdAt(object: KubeObject): number {
  return timeOf(object.metadata.creationTimestamp);
}

/** The last write by anyone, its controller included. */
export function changedAt(object: KubeObject): number {
  return Math.max(createdAt(object), ...(object.metadata.managedFields ?? []).map(({ time }) => timeOf(time)));
}

/** When its status was last written, and when anything else of it was. 0 if it does not say. */
export function writeTimes({ metadata }: KubeObject): { status: number; spec: number } {
  const times = { status: 0, spec: 0 };
  for (const { subresource, fieldsV1, time } of metadata.managedFields ?? []) {
    const part = subresource === "status" || fieldsV1?.["f:status"] ? "status" : "spec";
    times[part] = Math.max(times[part], timeOf(time));
  }
  return times;
}

function isCondition(item: JsonMap): item is JsonMap & Condition {
  const texts = [item.type, item.status, item.reason ?? "", item.message ?? ""];
  return texts.every((text) => typeof text === "string");
}

export function conditionsOf(object: JsonMap): Condition[] {
  return itemsAt(object, ["status", "conditions"]).filter(isCondition);
}

export function conditionOf(object: KubeObject, type: string, status?: "True" | "False"): Condition | undefined {
  return conditionsOf(object).find((found) => found.type === type && (!status || found.status === status));
}

/** A counter of the status, which the API server leaves out when it is 0. */
export function counter(object: KubeObject, name: string): number {
  return Number(valueAt(object, ["status", name])) || 0;
}

/** Such as `BackoffLimitExceeded: Job has reached the specified backoff limit`. */
export function wordsOf({ reason, message }: { reason?: string; message?: string }): string {
  return [reason, message?.trim()].filter(Boolean).join(": ");
}
