import { isCustom } from "@/lib/kube/kinds";
import { groupKind, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { HTTP_ROUTE, parentsOf } from "@/lib/kube/routes";
import { unlessPermitted, type Confinement, type ConfinementRule, type Reach } from "./confinement";
import { valuesAt } from "./walk";

/** The kinds that any environment may have. A kind that is not listed is refused, so a new one is safe by default. */
const ordinary = new Set([
  "ConfigMap",
  "Secret",
  "ServiceAccount",
  "PersistentVolumeClaim",
  "Service",
  "LimitRange",
  "ResourceQuota",
  "Pod",
  "ReplicationController",
  "Job.batch",
  "CronJob.batch",
  "Deployment.apps",
  "StatefulSet.apps",
  "DaemonSet.apps",
  "ReplicaSet.apps",
  "HorizontalPodAutoscaler.autoscaling",
  "PodDisruptionBudget.policy",
  "Lease.coordination.k8s.io",
  "Ingress.networking.k8s.io",
  "NetworkPolicy.networking.k8s.io",
  "Role.rbac.authorization.k8s.io",
  "RoleBinding.rbac.authorization.k8s.io",
]);

/** Kinds that affect every pod of a namespace, including other environments' pods. */
const namespaceWide = new Set(["LimitRange", "ResourceQuota"]);

export function isAllowedKind(object: KubeObject, kinds: readonly string[]): boolean {
  const names = [object.kind, groupKind(object)].map((name) => name.toLowerCase());
  return kinds.some((kind) => names.includes(kind.toLowerCase()));
}

function objection(object: KubeObject, alone: boolean): string | undefined {
  const kind = groupKind(object);
  if (namespaceWide.has(kind) && !alone)
    return "would bind everything in a namespace that is not this environment's own";
  if (ordinary.has(kind)) return undefined;
  if (/^(Endpoints|EndpointSlice\.discovery\.k8s\.io)$/.test(kind))
    return "can lead a Service's traffic to any address";
  return isCustom(object)
    ? "is of a custom kind, whose controller may act beyond the environment"
    : "is of a kind that can act beyond the environment";
}

type Objection = Pick<Reach, "path" | "does" | "instead">;

/** An HTTPRoute is as ordinary as an Ingress while it leads from the project's Gateways to Services. */
function routeObjections(route: KubeObject, { gateways }: Confinement): Objection[] {
  const parents = parentsOf(route)
    .filter(({ kind, name }) => kind !== "Gateway" || !gateways.includes(name))
    .map(({ kind, name, path }) => ({
      path,
      does: `attaches to the ${kind} ${name}, which the project does not name`,
      instead: kind === "Gateway" ? `Add ${name} to the project's \`gateways\`` : "Attach it to a Gateway",
    }));
  const backends = valuesAt(route, "spec.rules.*.backendRefs.*")
    .filter(({ value }) => (textAt(value, ["kind"]) ?? "Service") !== "Service" || textAt(value, ["group"]))
    .map(({ path }) => ({ path, does: "has a backend that is not a Service", instead: "Name a Service" }));
  return [...parents, ...backends];
}

export const kinds: ConfinementRule = ({ object }, confinement) => {
  const { allow, stack } = confinement;
  const reach = (found: Objection): Reach => ({ ...found, key: "kinds", entries: [groupKind(object)] });
  if (isAllowedKind(object, allow.kinds ?? [])) return [];
  if (groupKind(object) === HTTP_ROUTE) return routeObjections(object, confinement).map(reach);
  const does = objection(object, stack.ownsNamespace && object.metadata.namespace === stack.namespace);
  return does ? [reach({ path: ["kind"], does, instead: "Take it out of these manifests" })] : [];
};

/** A deploy has placed its manifests by now. This is for those of a stored revision that a teardown runs. */
export const namespaces: ConfinementRule = ({ object: { metadata } }, confinement) => {
  if (!metadata.namespace || metadata.namespace === confinement.stack.namespace) return [];
  return unlessPermitted(confinement, "namespaces", metadata.namespace, {
    path: ["metadata", "namespace"],
    does: `names the namespace ${metadata.namespace}`,
    instead: "Leave the namespace out",
  });
};

const secretTypes = new Map([
  ["kubernetes.io/service-account-token", "would be given a token for the cluster that never expires"],
  ["bootstrap.kubernetes.io/token", "would be a token that nodes join the cluster with"],
  ["helm.sh/release.v1", "would pass for a release, which Helm applies with its user's rights"],
  ["offshoot.dev/revision", "would pass for one of Offshoot's own"],
]);

export const secrets: ConfinementRule = ({ object }, confinement) => {
  const type = (groupKind(object) === "Secret" && textAt(object, ["type"])) || "";
  const effect = secretTypes.get(type);
  if (!effect) return [];
  const does = `has the type ${type}, so it ${effect}`;
  return unlessPermitted(confinement, "secretTypes", type, { path: ["type"], does, instead: "Take it out" });
};
