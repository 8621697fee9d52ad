import type { ObjectRef } from "@/lib/model/plan";

export type JsonMap = Record<string, unknown>;

export interface ManagedFieldsEntry {
  manager?: string;
  operation?: "Apply" | "Update";
  apiVersion?: string;
  time?: string;
  subresource?: string;
  fieldsType?: string;
  fieldsV1?: JsonMap;
}

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
  managedFields?: ManagedFieldsEntry[];
}

/** An object as raw JSON. It never passes through the client library's models, which drop fields. */
export interface KubeObject extends JsonMap {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

export interface ObjectType {
  apiVersion: string;
  kind: string;
}

export function isMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

/** `Deployment.apps`, or `Service` for the core group. */
export function groupKind({ apiVersion, kind }: ObjectType): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

export function refOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  return { apiVersion, kind, ...(metadata.namespace ? { namespace: metadata.namespace } : {}), name: metadata.name };
}

/** An object's identity. It has no version, because one object can be served under several. */
export function keyOf(ref: ObjectRef): string {
  return `${groupKind(ref)}/${ref.namespace ?? ""}/${ref.name}`;
}

export function labelOf(object: KubeObject): string {
  return `${object.kind}/${object.metadata.name}`;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  observedGeneration?: number;
}
