import { groupKind, type KubeObject } from "@/lib/kube/object";
import { textAt, valueAt } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { enumerate } from "@/lib/model/text";
import { unlessPermitted, type Confinement, type Reach, type ConfinementRule } from "./confinement";
import { objectEntry } from "./objects";
import { valuesAt } from "./walk";

const RBAC = "rbac.authorization.k8s.io";
const ROLE = `Role.${RBAC}`;

/** Far more than a rule has. It bounds the work, which is the product of three lists. */
const MAX_RIGHTS = 2000;

function each(verbs: string[], resources: string[]): string[] {
  return verbs.flatMap((verb) => resources.map((resource) => `${verb} ${resource}`));
}

/** In a namespace of its own: finding peers, waiting for a Job, and electing a leader. None of it starts a pod. */
const unprivileged = new Set([
  ...each(
    ["get", "list", "watch"],
    [
      "pods",
      "pods/status",
      "pods/log",
      "services",
      "endpoints",
      "configmaps",
      "persistentvolumeclaims",
      "deployments.apps",
      "statefulsets.apps",
      "daemonsets.apps",
      "replicasets.apps",
      "jobs.batch",
      "cronjobs.batch",
      "endpointslices.discovery.k8s.io",
      "ingresses.networking.k8s.io",
      "events",
      "events.events.k8s.io",
    ],
  ),
  ...each(["create", "patch"], ["events", "events.events.k8s.io"]),
  ...each(["get", "list", "watch", "create", "update", "patch", "delete"], ["leases.coordination.k8s.io"]),
]);

/** `get jobs.batch` gives the verb, the resource and the group. */
function partsOf(right: string): string[] {
  const [verb = "", resource = ""] = right.split(" ");
  const [name = "", ...group] = resource.split(".");
  return [verb, name, group.join(".")];
}

function covers(entry: string, right: string[]): boolean {
  return partsOf(entry).every((part, index) => part === "*" || part === right[index]);
}

function rightsOf(rule: unknown): string[][] {
  const [verbs = [], resources = [], groups = []] = ["verbs", "resources", "apiGroups"].map((field) => {
    const list = valueAt(rule, [field]);
    // Kubernetes reads null as empty text, which is the name of the core group.
    return Array.isArray(list) ? list.map((item) => String(item ?? "")) : [];
  });
  if (verbs.length * resources.length * groups.length > MAX_RIGHTS) return [["*", "*", "*"]];
  return groups.flatMap((group) => resources.flatMap((resource) => verbs.map((verb) => [verb, resource, group])));
}

function written([verb, resource, group]: string[]): string {
  return `${verb} ${resource}${group ? `.${group}` : ""}`;
}

/** A pod with rights over its namespace could do there all that its manifests may not. */
export const roleRule: ConfinementRule = ({ object }, { allow, stack }) => {
  if (groupKind(object) !== ROLE) return [];
  const alone = stack.ownsNamespace && object.metadata.namespace === stack.namespace;
  return valuesAt(object, "rules.*").flatMap(({ path, value }): Reach[] => {
    const refused = rightsOf(value)
      .filter((right) => !allow.rights?.some((entry) => covers(entry, right)))
      .map(written)
      .filter((right) => !(alone && unprivileged.has(right)));
    const entries = [...new Set(refused)];
    if (entries.length === 0) return [];
    const does = `grants rights over the namespace ${object.metadata.namespace}: ${enumerate(entries, 6)}`;
    return [{ path, does, instead: "Take them out", key: "rights", entries }];
  });
};

function boundRole(object: KubeObject, confinement: Confinement, all: readonly Manifest[]): Reach[] {
  const [path, name] = [["roleRef", "name"], textAt(object, ["roleRef", "name"]) ?? ""];
  const instead = "Bind a Role that is in these manifests";
  if (textAt(object, ["roleRef", "kind"]) !== "Role") {
    return unlessPermitted(confinement, "clusterRoles", name, { path, does: `binds the ClusterRole ${name}`, instead });
  }
  const { namespace } = object.metadata;
  const isIt = ({ object: role }: Manifest): boolean =>
    role.metadata.name === name && role.metadata.namespace === namespace && groupKind(role) === ROLE;
  if (all.some(isIt)) return [];
  const does = `binds the Role ${name}, which is not this environment's own`;
  const entry = objectEntry(confinement, { kind: "Role", namespace, name });
  return unlessPermitted(confinement, "objects", entry, { path, does, instead });
}

function strangers(object: KubeObject, confinement: Confinement): Reach[] {
  const home = confinement.stack.namespace;
  return valuesAt(object, "subjects.*").flatMap(({ path, value }) => {
    const [kind, name = ""] = [textAt(value, ["kind"]), textAt(value, ["name"])];
    const namespace = textAt(value, ["namespace"]) || object.metadata.namespace;
    const isAccount = kind === "ServiceAccount";
    const atHome = isAccount
      ? namespace === home
      : name === `system:serviceaccounts:${home}` || name.startsWith(`system:serviceaccount:${home}:`);
    if (atHome) return [];
    const entry = isAccount ? `${namespace}/${kind}/${name}` : `${kind}/${name}`;
    const does = `gives rights to ${entry}, which is outside the environment`;
    return unlessPermitted(confinement, "subjects", entry, { path, does, instead: "Take that subject out" });
  });
}

export const bindings: ConfinementRule = ({ object }, confinement, all) =>
  [`RoleBinding.${RBAC}`, `ClusterRoleBinding.${RBAC}`].includes(groupKind(object))
    ? [...boundRole(object, confinement, all), ...strangers(object, confinement)]
    : [];
