import type { EnvironmentDetail, InventoryObject, PodSummary, Workload } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import type { ObjectRef } from "@/lib/model/plan";

export interface ObjectNode {
  /** Kind and name, after the namespace if that is not the environment's. */
  key: string;
  ref: ObjectRef;
  relation?: InventoryObject["relation"];
  deleting?: boolean | undefined;
  workload?: Workload | undefined;
  pod?: PodSummary;
}

/** Each workload followed by its pods, then all other objects. */
export function objectTree({ namespace, objects, workloads, pods }: EnvironmentDetail): ObjectNode[] {
  const place = (label: string, where: string | undefined): string =>
    where && where !== namespace ? `${where}/${label}` : label;
  const keyOf = (ref: ObjectRef): string => place(objectLabel(ref), ref.namespace);
  const readiness = new Map(workloads.map((workload) => [keyOf(workload), workload]));
  const nodes = objects.map((ref): ObjectNode => ({
    key: keyOf(ref),
    ref,
    relation: ref.relation,
    deleting: ref.deleting,
    workload: readiness.get(keyOf(ref)),
  }));
  const listed = new Set(nodes.map((node) => node.key));

  const children = new Map<string, ObjectNode[]>();
  for (const pod of pods) {
    const ref = { apiVersion: "v1", kind: "Pod", namespace: pod.namespace, name: pod.name };
    if (listed.has(keyOf(ref))) continue;
    const owner = place(pod.workload ?? "", pod.namespace);
    const parent = listed.has(owner) ? owner : "";
    children.set(parent, [...(children.get(parent) ?? []), { key: keyOf(ref), ref, pod }]);
  }

  const rank = (node: ObjectNode): number => (children.has(node.key) ? 0 : node.workload ? 1 : 2);
  nodes.sort((a, b) => rank(a) - rank(b) || a.key.localeCompare(b.key, "en"));
  return [...nodes.flatMap((node) => [node, ...(children.get(node.key) ?? [])]), ...(children.get("") ?? [])];
}
