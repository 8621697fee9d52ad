import { groupKind, type JsonMap, type KubeObject } from "./object";
import { itemsAt, textAt, valueAt, type Path } from "./path";

export const GATEWAY_API = "gateway.networking.k8s.io";
export const INGRESS = "Ingress.networking.k8s.io";
export const HTTP_ROUTE = `HTTPRoute.${GATEWAY_API}`;

/** What a route of Gateway API attaches to. `name` is `namespace/name`, and `kind` has its group unless that is the usual one. */
export function parentsOf(route: KubeObject): { kind: string; name: string; path: Path }[] {
  return itemsAt(route, ["spec", "parentRefs"]).map((parent, index) => {
    const { kind = "Gateway", group = GATEWAY_API, namespace = route.metadata.namespace, name } = parent;
    const isUsual = group === (kind === "Service" ? "" : GATEWAY_API);
    return {
      kind: isUsual ? String(kind) : `${String(kind)}.${String(group)}`,
      name: `${String(namespace)}/${String(name)}`,
      path: ["spec", "parentRefs", index],
    };
  });
}

/** A route does not say whether its Gateway has TLS, so it is taken to have, unless the listener is plainly HTTP's. */
function isPlainHttp(route: KubeObject): boolean {
  const parents = itemsAt(route, ["spec", "parentRefs"]);
  return parents.every(({ port, sectionName }) => port === 80 || sectionName === "http" || sectionName === "web");
}

/** The address of the first host of an Ingress or an HTTPRoute, unless that is a wildcard. */
export function routeAddress(object: KubeObject): string | undefined {
  const kind = groupKind(object);
  if (kind !== INGRESS && kind !== HTTP_ROUTE) return undefined;
  const host = textAt(object, kind === INGRESS ? ["spec", "rules", 0, "host"] : ["spec", "hostnames", 0]);
  const hasTls = kind === INGRESS ? valueAt(object, ["spec", "tls", 0]) : !isPlainHttp(object);
  return host && !host.includes("*") ? `${hasTls ? "https" : "http"}://${host}` : undefined;
}

/** What the paths that an Ingress or an HTTPRoute has at a host begin with. A regular expression is cut where it begins. */
export function pathPrefixes(object: KubeObject, host: string): string[] {
  const rules = itemsAt(object, ["spec", "rules"]);
  const listed = (items: JsonMap[], path: Path): string[] =>
    items.length > 0 ? items.map((item) => textAt(item, path) ?? "/") : ["/"];
  const paths =
    groupKind(object) === INGRESS
      ? rules
          .filter((rule) => (rule.host || "*") === host)
          .flatMap((rule) => listed(itemsAt(rule, ["http", "paths"]), ["path"]))
      : rules.flatMap((rule) => listed(itemsAt(rule, ["matches"]), ["path", "value"]));
  return paths.map((path) => /^\/([\w/~-]|\.(?![*+]))*/.exec(path)?.[0] ?? "/");
}
