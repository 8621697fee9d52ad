import type { V1Condition, V1ManagedFieldsEntry, V1ObjectMeta } from "@kubernetes/client-node";
import type { ObjectRef } from "@/lib/model/plan";

export type JsonMap = Record<string, unknown>;

/** A type of the client library as the API's JSON has it, where a time is text. */
export type AsJson<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: AsJson<T[Key]> } : T;

export type ManagedFieldsEntry = Omit<AsJson<V1ManagedFieldsEntry>, "fieldsV1"> & { fieldsV1?: JsonMap };

export interface Metadata extends AsJson<V1ObjectMeta> {
  name: string;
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

export type Condition = Partial<AsJson<V1Condition>> & Pick<V1Condition, "type" | "status">;
