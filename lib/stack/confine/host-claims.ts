import { groupKind, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { GATEWAY_API } from "@/lib/kube/routes";
import { mapsWhere, textsAt, valuesAt, type FieldMatch } from "./walk";

/** Stands for every host, in a rule that names none. */
export const ANY = "*";

/** A host that an object names, in lower case and without a final dot. */
export interface HostClaim extends FieldMatch<string> {
  /** Requests for it go to the object's backends. A listener, a certificate or a DNS record only stands in front. */
  routes: boolean;
}

type Reader = (object: KubeObject) => FieldMatch<string>[];

/** The host of each item of a list, where an item without one takes any. */
function hostOfEach(object: KubeObject, list: string, field: string): FieldMatch<string>[] {
  return valuesAt(object, `${list}.*`).map(({ path, value }) => {
    const host = textAt(value, [field]);
    return host ? { path: [...path, field], value: host } : { path, value: ANY };
  });
}

const routeHosts: Reader = (object) => {
  const named = textsAt(object, "spec.hostnames.*");
  return named.length > 0 ? named : [{ path: ["spec"], value: ANY }];
};

const listenerHosts: Reader = (object) => hostOfEach(object, "spec.listeners", "hostname");

/** Istio takes a name without a dot for a Service of the same namespace. */
const virtualServiceHosts: Reader = (object) => {
  const home = new RegExp(`^[^.*]+(\\.${object.metadata.namespace}\\.svc(\\.cluster\\.local)?)?$`);
  return textsAt(object, "spec.hosts.*").filter(({ value }) => !home.test(value));
};

/** A Traefik rule such as ``Host(`a`) && Path(`/b`)``. With a negation, or an alternative that has no host, it takes any. */
const traefikHosts: Reader = (object) =>
  textsAt(object, "spec.routes.*.match").flatMap(({ path, value: rule }) => {
    const named = [...rule.matchAll(/\bHost(?:SNI)?\(([^()]*)\)/gi)].flatMap(([, list = ""]) =>
      (list.match(/[^\s,`"]+/g) ?? []).map((value) => ({ path, value })),
    );
    const bare = rule.replace(/`[^`]*`|"[^"]*"/g, "").replace(/(\w)\([^()]*\)/g, "$1");
    // A group is either all hosts, or counts as having none.
    const flat = bare.replace(/\(([^()]*)\)/g, (_, group: string) => (isBound(group) ? "Host" : "Other"));
    return !/[()]/.test(flat) && isBound(flat) ? named : [...named, { path, value: ANY }];
  });

function isBound(rule: string): boolean {
  return rule.split("||").every((branch) => branch.split("&&").some((term) => /^Host(SNI)?$/i.test(term.trim())));
}

const readers: Record<string, { routes?: Reader; fronts?: Reader }> = {
  "Ingress.networking.k8s.io": {
    routes: (object) => [
      ...hostOfEach(object, "spec.rules", "host"),
      ...valuesAt(object, "spec.defaultBackend").map(({ path }) => ({ path, value: ANY })),
    ],
    fronts: (object) => textsAt(object, "spec.tls.*.hosts.*"),
  },
  [`HTTPRoute.${GATEWAY_API}`]: { routes: routeHosts },
  [`GRPCRoute.${GATEWAY_API}`]: { routes: routeHosts },
  [`TLSRoute.${GATEWAY_API}`]: { routes: routeHosts },
  [`Gateway.${GATEWAY_API}`]: { fronts: listenerHosts },
  [`ListenerSet.${GATEWAY_API}`]: { fronts: listenerHosts },
  "Route.route.openshift.io": { routes: (object) => textsAt(object, "spec.host") },
  "VirtualService.networking.istio.io": { routes: virtualServiceHosts },
  "Gateway.networking.istio.io": {
    // A host may start with the namespace whose VirtualServices can use it.
    fronts: (object) =>
      textsAt(object, "spec.servers.*.hosts.*").map(({ path, value }) => ({
        path,
        value: value.replace(/^[^/]*\//, ""),
      })),
  },
  "IngressRoute.traefik.io": { routes: traefikHosts },
  "IngressRoute.traefik.containo.us": { routes: traefikHosts },
  "HTTPProxy.projectcontour.io": { routes: (object) => textsAt(object, "spec.virtualhost.fqdn") },
  "Certificate.cert-manager.io": {
    fronts: (object) => [...textsAt(object, "spec.dnsNames.*"), ...textsAt(object, "spec.commonName")],
  },
};

/** The kinds, with their groups, through which a host is served. A certificate alone serves none. */
export const servingKinds = Object.keys(readers).filter((kind) => kind !== "Certificate.cert-manager.io");

const hostAnnotations =
  /^(external-dns\.alpha\.kubernetes\.io\/(internal-)?hostname|(nginx\.)?ingress\.kubernetes\.io\/server-alias)$/;

/** Pods count too, since ExternalDNS can read theirs. */
function annotatedHosts(object: KubeObject): FieldMatch<string>[] {
  return mapsWhere(object, (_, path) => path.at(-1) === "annotations").flatMap(({ path, value: annotations }) =>
    Object.entries(annotations)
      .filter(([key]) => hostAnnotations.test(key))
      .flatMap(([key, list]) =>
        (String(list).match(/[^\s,]+/g) ?? []).map((value) => ({ path: [...path, key], value })),
      ),
  );
}

export function plainHost(host: string): string {
  return host.toLowerCase().replace(/\.$/, "");
}

export function hostClaims(object: KubeObject): HostClaim[] {
  const kind = groupKind(object);
  const { routes, fronts } = (Object.hasOwn(readers, kind) && readers[kind]) || {};
  const claims = (found: FieldMatch<string>[] = [], routes: boolean): HostClaim[] =>
    found.map(({ path, value }) => ({ path, value: plainHost(value), routes }));
  return [
    ...claims(routes?.(object), true),
    ...claims(fronts?.(object), false),
    ...claims(annotatedHosts(object), false),
  ];
}
