import { canI } from "@/lib/kube/access-review";
import type { Cluster } from "@/lib/kube/cluster";
import { problem, type Problem } from "@/lib/model/problem";
import type { Check } from "@/lib/model/setup";
import { enumerate } from "@/lib/model/text";
import type { Project } from "@/lib/config/project";
import { inParallel } from "@/lib/stack/concurrency";
import { resourceName, servingResources } from "@/lib/stack/confine/host-holders";
import { check, failed, warned } from "./check";

/** Resources are written as kubectl takes them, such as `deployments.apps` or `pods/log`. */
interface Need {
  resource: string;
  verbs: string[];
}

const READ = ["get", "list", "watch"];
const MANAGE = [...READ, "create", "update", "patch", "delete"];
const needs = (verbs: string[], ...resources: string[]): Need[] => resources.map((resource) => ({ resource, verbs }));

const forRecords = [
  ...needs(MANAGE, "configmaps"),
  ...needs(["get", "list", "create", "update", "patch", "delete"], "secrets"),
  ...needs(["get", "list", "create", "update", "delete"], "leases.coordination.k8s.io"),
];
const forAnyEnvironment = [
  ...needs(MANAGE, "deployments.apps", "services", "configmaps", "secrets"),
  ...needs(READ, "pods", "replicasets.apps"),
];
const forUsualKinds = [
  ...needs(MANAGE, "statefulsets.apps", "jobs.batch", "cronjobs.batch", "ingresses.networking.k8s.io"),
  ...needs(MANAGE, "persistentvolumeclaims", "serviceaccounts"),
];
const forCauses = [...needs(READ, "events"), ...needs(["get"], "pods/log")];
// A WebSocket opens with a GET, for which Kubernetes asks for `create` too from 1.35 on.
const forSessions = needs(["get", "create"], "pods/exec");
const forPorts = needs(["get", "create"], "pods/portforward");
const policyResources = {
  resourceQuota: "resourcequotas",
  limitRange: "limitranges",
  networkPolicy: "networkpolicies.networking.k8s.io",
};

/** Such as "create and delete services and secrets; get pods/log". Empty if nothing is missing. */
async function missing(cluster: Cluster, wanted: Need[], namespace?: string): Promise<string> {
  const pairs = wanted.flatMap(({ resource, verbs }) => verbs.map((verb) => ({ resource, verb })));
  const allowed = await inParallel(pairs, ({ resource, verb }) => canI(cluster, verb, resource, namespace));
  const refused = pairs.filter((_, position) => !allowed[position]);
  const byVerbs = new Map<string, string[]>();
  for (const resource of new Set(refused.map((pair) => pair.resource))) {
    const lacking = refused.flatMap((pair) => (pair.resource === resource ? pair.verb : []));
    const verbs = enumerate(lacking, MANAGE.length);
    byVerbs.set(verbs, [...(byVerbs.get(verbs) ?? []), resource]);
  }
  return [...byVerbs].map(([verbs, resources]) => `${verbs} ${enumerate(resources, 12)}`).join("; ");
}

/** What the account lacks in the control namespace. */
export async function missingForRecords(cluster: Cluster, namespace: string): Promise<Problem | undefined> {
  const lacking = await missing(cluster, forRecords, namespace);
  if (!lacking) return undefined;
  return problem({
    code: "missing-right",
    message: `In the namespace ${namespace}, where Offshoot keeps its records, this account may not ${lacking}.`,
    fix: "Ask the cluster's administrator for a Role that allows it, use another account with --context, or name another namespace in OFFSHOOT_NAMESPACE.",
  });
}

/** Covers the projects that share `namespace`. Without one, it covers those whose environments each get their own. */
function checkEnvironments(cluster: Cluster, namespace: string | undefined, all: Project[]): Promise<Check> {
  const projects = all.filter((project) => project.namespace === namespace);
  const where = namespace === undefined ? "Cluster-wide" : `In the namespace ${namespace}`;
  const names = enumerate(projects.map(({ name }) => name));
  const fix =
    namespace === undefined
      ? `Ask the cluster's administrator for a ClusterRole that allows it, or give ${names} a \`namespace\` in which the account has these rights.`
      : "Ask the cluster's administrator for a Role that allows it. Offshoot's Helm chart has one.";
  const lack = async (wanted: Need[], so: string): Promise<Problem[]> => {
    const lacking = await missing(cluster, wanted, namespace);
    const message = `${where}, this account may not ${lacking}, so ${so}.`;
    return lacking ? [problem({ code: "missing-right", message, fix })] : [];
  };
  const policies = Object.entries(policyResources).flatMap(([key, resource]) =>
    projects.some((project) => Object.hasOwn(project.policies ?? {}, key)) ? resource : [],
  );
  const routes = projects.some(({ gateways }) => gateways.length > 0) ? ["httproutes.gateway.networking.k8s.io"] : [];
  const essential = [
    ...needs(MANAGE, ...(namespace ? [] : ["namespaces"]), ...policies, ...routes),
    ...forAnyEnvironment,
  ];
  return check("rights", `Environments of ${names}`, async () => {
    const failures = await lack(essential, "deploys fail");
    const warnings = [
      ...(await lack(forUsualKinds, "manifests with those kinds are refused")),
      ...(await lack(forCauses, "a failed rollout is not explained in full")),
      ...(await lack(forSessions, "shells, commands and the copy of a clone's volumes fail")),
      ...(await lack(
        projects.some(({ portForward }) => portForward !== false) ? forPorts : [],
        "no port can be forwarded",
      )),
    ];
    if (failures.length > 0) return failed(...failures, ...warnings);
    if (warnings.length > 0) return warned(...warnings);
    return `${where}, the account may deploy the usual kinds, and read events and logs.`;
  });
}

function checkHosts(cluster: Cluster): Promise<Check> {
  return check("rights", "Hosts", async () => {
    const resources = (await servingResources(cluster)).map(resourceName);
    const lacking = await missing(cluster, needs(["list"], ...resources));
    if (!lacking) return "The account may list the cluster's Ingresses and routes, so no branch can take their hosts.";
    return warned({
      code: "hosts-unchecked",
      message: `Cluster-wide, this account may not ${lacking}, so a server cannot tell which hosts are taken. It admits only those that contain the environment's name.`,
      fix: "Ask the cluster's administrator for a ClusterRole that allows it. Until then, give review environments a domain of their own, and put ${ENVIRONMENT} into the host of each project's `url`.",
    });
  });
}

export function rightsChecks(cluster: Cluster, control: string, projects: Project[]): Promise<Check>[] {
  const namespaces = new Set(projects.map(({ namespace }) => namespace));
  return [
    check("rights", "Records", async () => {
      const lacking = await missingForRecords(cluster, control);
      return lacking ? failed(lacking) : `The account may keep Offshoot's records in ${control}.`;
    }),
    ...[...namespaces].map((namespace) => checkEnvironments(cluster, namespace, projects)),
    ...(projects.length > 0 ? [checkHosts(cluster)] : []),
  ];
}
