import { groupKind, groupOf, type KubeObject, type ObjectType } from "./object";
import { statusFields, type StatusFields } from "./operators";
import { itemsAt, mapAt, type Path } from "./path";

/** Objects are applied stage by stage, and in parallel inside one. */
export const stages = ["definitions", "policy", "inputs", "bindings", "workloads", "consumers", "gates"] as const;
export type Stage = (typeof stages)[number];

export interface KindTraits {
  stage: Stage;
  /** Where the pod template is. For a Pod that is the object itself. */
  podTemplate?: Path;
  /** Which rule says that it is ready. A rollout does not wait for a kind that has none. */
  readiness?:
    "deployment" | "statefulset" | "daemonset" | "replicaset" | "job" | "pod" | "claim" | "service" | "conditions";
  /** Of a custom kind whose operator is known: the fields in which it reports. */
  status?: StatusFields;
  /** Of a kind that can be scaled: `spec.replicas` when a manifest leaves it out. */
  defaultReplicas?: number;
  /** Deleting it loses stored data, so it is never replaced. */
  holdsData?: boolean;
  /** It does its work once, and running it again means replacing it. */
  runsOnce?: boolean;
  /** It ends by itself, so as a hook it is made anew for each run and waited for. Any other hook is only applied. */
  isRun?: boolean;
}

const template: Path = ["spec", "template"];
const replicated = { stage: "workloads", podTemplate: template, defaultReplicas: 1 } as const;
const custom = { stage: "workloads", readiness: "conditions" } as const;
const operated = Object.fromEntries(statusFields.map(([kind, status]) => [kind, { ...custom, status }]));

const table: Record<string, KindTraits> = {
  Namespace: { stage: "definitions", holdsData: true },
  "CustomResourceDefinition.apiextensions.k8s.io": { stage: "definitions", holdsData: true },
  "PriorityClass.scheduling.k8s.io": { stage: "definitions" },
  "StorageClass.storage.k8s.io": { stage: "definitions" },
  "RuntimeClass.node.k8s.io": { stage: "definitions" },
  "IngressClass.networking.k8s.io": { stage: "definitions" },

  ResourceQuota: { stage: "policy" },
  LimitRange: { stage: "policy" },
  "NetworkPolicy.networking.k8s.io": { stage: "policy" },
  ServiceAccount: { stage: "policy" },
  "Role.rbac.authorization.k8s.io": { stage: "policy" },
  "ClusterRole.rbac.authorization.k8s.io": { stage: "policy" },

  Secret: { stage: "inputs" },
  ConfigMap: { stage: "inputs" },
  PersistentVolume: { stage: "inputs", holdsData: true },
  PersistentVolumeClaim: { stage: "inputs", readiness: "claim", holdsData: true },
  Service: { stage: "inputs", readiness: "service" },

  "RoleBinding.rbac.authorization.k8s.io": { stage: "bindings" },
  "ClusterRoleBinding.rbac.authorization.k8s.io": { stage: "bindings" },

  "Deployment.apps": { ...replicated, readiness: "deployment" },
  "StatefulSet.apps": { ...replicated, readiness: "statefulset" },
  "DaemonSet.apps": { stage: "workloads", podTemplate: template, readiness: "daemonset" },
  "ReplicaSet.apps": { ...replicated, readiness: "replicaset" },
  ReplicationController: { ...replicated, readiness: "replicaset" },
  "Job.batch": { stage: "workloads", podTemplate: template, readiness: "job", runsOnce: true, isRun: true },
  "CronJob.batch": { stage: "workloads", podTemplate: ["spec", "jobTemplate", ...template] },
  Pod: { stage: "workloads", podTemplate: [], readiness: "pod", isRun: true },

  ...operated,
  "Rollout.argoproj.io": { ...custom, ...operated["Rollout.argoproj.io"], defaultReplicas: 1 },

  "APIService.apiregistration.k8s.io": { stage: "gates" },
  "MutatingWebhookConfiguration.admissionregistration.k8s.io": { stage: "gates" },
  "ValidatingWebhookConfiguration.admissionregistration.k8s.io": { stage: "gates" },
};

/** Kubernetes' own groups have no dot or end in k8s.io; these few that end so are served by CRDs. */
const customUnderK8s = /^(gateway\.networking|(group)?snapshot\.storage|autoscaling)\.k8s\.io$/;

export function isCustom({ apiVersion }: ObjectType): boolean {
  const group = groupOf(apiVersion);
  return group.includes(".") && (!group.endsWith(".k8s.io") || customUnderK8s.test(group));
}

export function traitsOf(type: ObjectType): KindTraits {
  return table[groupKind(type)] ?? (isCustom(type) ? custom : { stage: "consumers" });
}

/** Where an object's pod template is. A custom kind has one if it is shaped like a Deployment's. */
export function podTemplatePath(object: KubeObject): Path | undefined {
  const known = traitsOf(object).podTemplate;
  if (known) return mapAt(object, [...known, "spec"]) ? known : undefined;
  const shaped = isCustom(object) && itemsAt(object, [...template, "spec", "containers"]).length > 0;
  return shaped ? template : undefined;
}
