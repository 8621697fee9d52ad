import type * as k8s from "@kubernetes/client-node";
import type { Condition, JsonMap, KubeObject, AsJson } from "@/lib/kube/object";
import { itemsAt, valueAt } from "@/lib/kube/path";

export type Probe = AsJson<k8s.V1Probe>;
export type ContainerSpec = AsJson<k8s.V1Container>;
export type Termination = AsJson<k8s.V1ContainerStateTerminated>;
export type ContainerStatus = Partial<AsJson<k8s.V1ContainerStatus>>;

/** Trimmed, so any field may be missing. */
export interface Pod extends KubeObject {
  spec?: Partial<AsJson<k8s.V1PodSpec>>;
  status?: AsJson<k8s.V1PodStatus>;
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
