import { groupKind, type KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt, type Path } from "@/lib/kube/path";
import { GATEWAY_API, HTTP_ROUTE, INGRESS, parentsOf } from "@/lib/kube/routes";
import { podSpecsOf } from "@/lib/stack/confine/pods";
import { textsAt, valuesAt } from "@/lib/stack/confine/walk";
import { isPatch } from "@/lib/stack/stack";
import { bypasses } from "./controllers";
import type { GateRules } from "./rules";

/** A way to an environment's pods on which nothing asks the gate. */
export interface Opening {
  path: Path;
  /** Continues a sentence that starts with the object. */
  does: string;
  /** What to do instead, as the start of a sentence. */
  instead: string;
}

type Finder = (object: KubeObject, rules: GateRules) => Opening[];

const USE_INGRESS = "Reach it through an Ingress";

const ingress: Finder = (object, { ingressAnnotations, ingressClasses }) => {
  if (Object.keys(ingressAnnotations).length === 0) {
    return [
      { path: ["kind"], does: "is an Ingress, and the gate has no ingressAnnotations", instead: "Use an HTTPRoute" },
    ];
  }
  const classPaths = [
    ["spec", "ingressClassName"],
    ["metadata", "annotations", "kubernetes.io/ingress.class"],
  ];
  const otherClasses = classPaths.flatMap((path) => {
    const name = textAt(object, path);
    if (!name || ingressClasses.includes(name)) return [];
    const instead = `Leave the class out, add ${name} to gate.ingressClasses if its controller obeys the gate's annotations`;
    return { path, does: `has the class ${name}, which is not one of the gate's`, instead };
  });
  const undoing = Object.keys(object.metadata.annotations ?? {})
    .filter((key) => bypasses(key, ingressAnnotations))
    .map((key) => ({ path: ["metadata", "annotations", key], does: `uses ${key}`, instead: "Remove it" }));
  return [...otherClasses, ...undoing];
};

const httpRoute: Finder = (object, { routeFilters, gateways }) =>
  parentsOf(object).flatMap(({ kind, name, path }) => {
    if (routeFilters.length > 0 || kind === "Service" || (kind === "Gateway" && gateways.includes(name))) return [];
    const instead = "Use an Ingress, give the gate routeFilters or that Gateway";
    return {
      path,
      does: `attaches to ${name}, which is not in gate.gateways, and the gate has no routeFilters`,
      instead,
    };
  });

const service: Finder = (object) => [
  ...textsAt(object, "spec.type")
    .filter(({ value }) => value === "NodePort" || value === "LoadBalancer")
    .map(({ path, value }) => ({ path, does: `is a ${value}`, instead: "Make it a ClusterIP behind an Ingress" })),
  ...textsAt(object, "spec.externalIPs.*")
    .slice(0, 1)
    .map(({ path }) => ({ path, does: "has externalIPs", instead: USE_INGRESS })),
];

const virtualService: Finder = (object) =>
  textsAt(object, "spec.gateways.*")
    .filter(({ value }) => value !== "mesh")
    .map(({ path, value }) => ({ path, does: `attaches to the gateway ${value}`, instead: USE_INGRESS }));

const finders: Record<string, Finder> = {
  [INGRESS]: ingress,
  [HTTP_ROUTE]: httpRoute,
  Service: service,
  "VirtualService.networking.istio.io": virtualService,
  // One on a route takes the place of the Gateway's own.
  "SecurityPolicy.gateway.envoyproxy.io": () => [
    { path: ["kind"], does: "can replace the policy that asks the gate", instead: "Take it out" },
  ],
};

/** Kinds that serve requests from outside, and have no place for the gate's annotations or filters. */
const otherRoutes = new Set([
  ...["GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"].map((kind) => `${kind}.${GATEWAY_API}`),
  ...["", "TCP", "UDP"].flatMap((of) => [`IngressRoute${of}.traefik.io`, `IngressRoute${of}.traefik.containo.us`]),
  ...["VirtualServer", "TransportServer"].map((kind) => `${kind}.k8s.nginx.org`),
  ...["TCPIngress", "UDPIngress"].map((kind) => `${kind}.configuration.konghq.com`),
  ...["Service", "Route", "DomainMapping"].map((kind) => `${kind}.serving.knative.dev`),
  ...["Mapping", "TCPMapping"].map((kind) => `${kind}.getambassador.io`),
  "Route.route.openshift.io",
  "HTTPProxy.projectcontour.io",
  "ApisixRoute.apisix.apache.org",
  "TargetGroupBinding.elbv2.k8s.aws",
]);

function nodePorts(object: KubeObject): Opening[] {
  return podSpecsOf(object)
    .flatMap((spec) =>
      ["hostNetwork", "containers.*.ports.*.hostPort", "initContainers.*.ports.*.hostPort"].flatMap((field) =>
        valuesAt(object, field, spec),
      ),
    )
    .filter(({ value }) => value)
    .map(({ path }) => ({ path, does: "listens on its node's address", instead: USE_INGRESS }));
}

/** The ways in that an object opens although it is given the gate's annotations or filters. */
export function openingsOf(object: KubeObject, rules: GateRules): Opening[] {
  const kind = groupKind(object);
  if (otherRoutes.has(kind)) return [{ path: ["kind"], does: "serves requests by itself", instead: USE_INGRESS }];
  if (isPatch(object) && (kind === INGRESS || kind === HTTP_ROUTE)) {
    const adds = itemsAt(object, ["spec", "rules"]).length > 0;
    return adds
      ? [{ path: ["spec", "rules"], does: "patches somebody else's rules", instead: "Write one of its own" }]
      : [];
  }
  return Object.hasOwn(finders, kind) ? (finders[kind]?.(object, rules) ?? []) : nodePorts(object);
}
