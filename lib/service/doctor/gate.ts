import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import type { KubeObject, ObjectType } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import type { Check } from "@/lib/model/setup";
import { enumerate } from "@/lib/model/text";
import { textsAt } from "@/lib/stack/confine/walk";
import { controllersOf, EMPTY_SERVICES } from "@/lib/stack/gate/controllers";
import type { GateRules } from "@/lib/stack/gate/rules";
import { check, failed, warned, type Fault } from "./check";

const MIDDLEWARES = "traefik.ingress.kubernetes.io/router.middlewares";
const AUTH_URL = "nginx.ingress.kubernetes.io/auth-url";

/** Nothing if the account may not list them, and none if the cluster lacks the kind. */
async function listed(cluster: Cluster, type: ObjectType, options = {}): Promise<KubeObject[] | undefined> {
  const served = await cluster.discovery.ofKinds([`${type.kind}.${type.apiVersion.split("/")[0]}`]);
  return served.length === 0 ? [] : cluster.list(type, options).catch(unless(403));
}

/** An Ingress that names no class counts as gated, so the default class must obey the annotations, as the gate's do. */
async function classFaults(cluster: Cluster, { ingressAnnotations, ingressClasses }: GateRules): Promise<Fault[]> {
  const obeying = controllersOf(ingressAnnotations).map(({ controller }) => controller);
  const classes = await listed(cluster, { apiVersion: "networking.k8s.io/v1", kind: "IngressClass" });
  return (obeying.length > 0 ? (classes ?? []) : []).flatMap((each) => {
    const { name, annotations } = each.metadata;
    const controller = textAt(each, ["spec", "controller"]) ?? "";
    const isDefault = annotations?.["ingressclass.kubernetes.io/is-default-class"] === "true";
    if (obeying.includes(controller) || !(isDefault || ingressClasses.includes(name))) return [];
    return {
      code: "gate-ignored",
      message: `The ${isDefault ? "default " : ""}IngressClass ${name} is served by ${controller}, which does not read the gate's annotations, so its Ingresses are open to anybody.`,
      fix: isDefault
        ? `Name ${enumerate(ingressClasses)} as the ingressClassName of every environment's Ingress, or make it the default class.`
        : "Take it out of gate.ingressClasses.",
    };
  });
}

/** Only one in the control namespace is looked for, where the chart makes it. */
async function middlewareFaults(cluster: Cluster, namespace: string, list: string): Promise<Fault[]> {
  const names = list
    .split(",")
    .flatMap((item) => new RegExp(`^${namespace}-(.+)@kubernetescrd$`).exec(item.trim())?.[1] ?? []);
  if (names.length === 0) return [];
  const found = await listed(cluster, { apiVersion: "traefik.io/v1alpha1", kind: "Middleware" }, { namespace });
  return names
    .filter((name) => found && !found.some(({ metadata }) => metadata.name === name))
    .map((name) => ({
      code: "no-middleware",
      message: `There is no Middleware ${name} in ${namespace}, so Traefik answers 404 for every environment.`,
      fix: `Install Offshoot's chart there: it makes ${namespace}-gate@kubernetescrd when the annotation names it.`,
    }));
}

/** A Traefik without arguments for its Ingress provider is configured elsewhere, and cannot be judged. */
async function emptyServiceFaults(cluster: Cluster): Promise<Fault[]> {
  const labelSelector = "app.kubernetes.io/name=traefik";
  const pods = (await cluster.list({ apiVersion: "v1", kind: "Pod" }, { labelSelector }).catch(unless(403))) ?? [];
  const lacking = pods.find((pod) => {
    const args = textsAt(pod, "spec.containers.*.args.*").map(({ value }) => value);
    const has = (pattern: RegExp): boolean => args.some((arg) => pattern.test(arg));
    return has(/^--providers\.kubernetesingress\b/i) && !has(/ingress\.allowEmptyServices(=true)?$/i);
  });
  if (!lacking) return [];
  return [
    {
      code: "no-empty-services",
      message: `Traefik in ${lacking.metadata.namespace} drops the route of a Service without pods, so a sleeping environment answers 404 and never wakes.`,
      fix: `Start it with ${EMPTY_SERVICES}.`,
    },
  ];
}

function authUrlFaults(url: string | undefined): Fault[] {
  if (url === undefined || url.endsWith("/gate?host=$host")) return [];
  const message = "The gate cannot tell which host ingress-nginx has routed a request to.";
  return [{ code: "bad-auth-url", message, fix: `End ${AUTH_URL} with /gate?host=$host.` }];
}

export function checkGate(cluster: Cluster, control: string, gate: GateRules): Promise<Check> {
  return check("cluster", "Gate", async () => {
    const { [MIDDLEWARES]: middlewares, [AUTH_URL]: authUrl } = gate.ingressAnnotations;
    const failures = [
      ...(await classFaults(cluster, gate)),
      ...(await middlewareFaults(cluster, control, middlewares ?? "")),
      ...authUrlFaults(authUrl),
    ];
    const warnings = middlewares ? await emptyServiceFaults(cluster) : [];
    if (failures.length > 0) return failed(...failures, ...warnings);
    if (warnings.length > 0) return warned(...warnings);
    const traefik = middlewares ? ` Traefik needs ${EMPTY_SERVICES}, or what sleeps never wakes.` : "";
    return `Each deploy through a server puts it on the environment's Ingresses and HTTPRoutes.${traefik}`;
  });
}
