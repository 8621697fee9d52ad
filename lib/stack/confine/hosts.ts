import { groupKind, groupOf, refOf } from "@/lib/kube/object";
import { valueAt, type Path } from "@/lib/kube/path";
import { GATEWAY_API, INGRESS } from "@/lib/kube/routes";
import { findTexts } from "@/lib/kube/texts";
import { openingsOf } from "@/lib/stack/gate/ungated";
import { matches, permits, unlessPermitted, type Confinement, type Reach, type ConfinementRule } from "./confinement";
import { ANY, hostClaims, plainHost } from "./host-claims";
import { objectEntry } from "./objects";
import { mapsWhere, textsAt } from "./walk";

/** Whether the project gives this host to the environment, or it is a subdomain of such a host. */
export function isOwnHost({ ownHosts }: Confinement, host: string): boolean {
  return ownHosts.some((own) => host === own || host.endsWith(`.${own}`));
}

/** A wildcard, or an alias that is a regular expression, would also take the hosts of the other environments. */
export function isInDomain(confinement: Confinement, host: string): boolean {
  if (!/^(\*\.)?[a-z0-9.-]+$/.test(host)) return false;
  if (isOwnHost(confinement, host)) return true;
  const tail = (pattern: string): string => host.split(".").slice(-pattern.split(".").length).join(".");
  return !host.startsWith("*") && confinement.domain.some((pattern) => matches(pattern, tail(pattern)));
}

export function hostReach({ ownHosts: [own] }: Confinement, path: Path, host: string, does: string): Reach {
  const instead = own ? `Use \${HOST}, which is ${own}` : "Give the project a `url` in this host's domain";
  return { path, does, instead, key: "hosts", entries: [host] };
}

function claiming(host: string): string {
  if (host === ANY) return "names no host here, so it would answer for any";
  return host.startsWith("*")
    ? `claims ${host}, which covers hosts that are not this environment's`
    : `claims the host ${host}, which is outside the project's domain`;
}

export const hosts: ConfinementRule = ({ object }, confinement) =>
  hostClaims(object).flatMap(({ path, value: host }) => {
    if (isInDomain(confinement, host) || permits(confinement, "hosts", host)) return [];
    return hostReach(confinement, path, host, claiming(host));
  });

const PATH_MATCHER = /^traefik\.ingress\.kubernetes\.io\/router\.pathmatcher$/i;

/** Traefik pastes these into a rule, between backticks or as a matcher's name, where they could add any host. */
export const ruleTexts: ConfinementRule = ({ object }, confinement) => {
  if (groupKind(object) !== INGRESS && groupOf(object.apiVersion) !== GATEWAY_API) return [];
  const isMatch = (path: Path): boolean => path[0] === "spec" && (path.includes("paths") || path.includes("matches"));
  const quoting = findTexts(object, (text) => text.includes("`"))
    .filter(({ path }) => isMatch(path))
    .map(({ path }) => ({ path, does: "matches requests by a text with a backtick" }));
  const matchers = Object.entries(object.metadata.annotations ?? {})
    .filter(([key, value]) => PATH_MATCHER.test(key) && !/^\w*$/.test(value))
    .map(([key]) => ({ path: ["metadata", "annotations", key], does: "has more than a name as its path matcher" }));
  return [...quoting, ...matchers].flatMap(({ path, does }) =>
    unlessPermitted(confinement, "hosts", ANY, {
      path,
      does: `${does}, with which Traefik could be made to send it any host's requests`,
      instead: "Remove it",
    }),
  );
};

/** A Service that leads out of the environment, or draws in the traffic to an address. */
export const services: ConfinementRule = ({ object }, confinement) => {
  if (groupKind(object) !== "Service") return [];
  const inside = ["svc", "svc.cluster.local"].map((suffix) => `.${confinement.stack.namespace}.${suffix}`);
  const names = textsAt(object, "spec.externalName")
    .filter(({ value }) => !inside.some((suffix) => plainHost(value).endsWith(suffix)))
    .map((name) => ({ ...name, does: `leads to ${name.value}, which is outside the environment` }));
  const addresses = [...textsAt(object, "spec.externalIPs.*"), ...textsAt(object, "spec.loadBalancerIP")].map(
    (address) => ({ ...address, does: `would take the traffic to ${address.value}, whoever it is meant for` }),
  );
  return [...names, ...addresses].flatMap(({ path, value, does }) =>
    unlessPermitted(confinement, "external", plainHost(value), { path, does, instead: "Remove it" }),
  );
};

/** A route may hang on a Gateway anywhere, since that says which routes it takes. Its backends must be at home. */
export const backends: ConfinementRule = ({ object }, confinement) => {
  if (groupOf(object.apiVersion) !== GATEWAY_API) return [];
  const isBackend = (path: Path): boolean => path.at(-1) === "backendRef" || path.at(-2) === "backendRefs";
  return mapsWhere(object, (_, path) => isBackend(path)).flatMap(({ path, value }) => {
    const namespace = valueAt(value, ["namespace"]);
    if (!namespace || namespace === confinement.stack.namespace) return [];
    return unlessPermitted(confinement, "namespaces", String(namespace), {
      path: [...path, "namespace"],
      does: `sends traffic into the namespace ${String(namespace)}`,
      instead: "Leave the namespace out",
    });
  });
};

export const ungated: ConfinementRule = ({ object }, confinement) =>
  (confinement.gate ? openingsOf(object, confinement.gate) : []).flatMap(({ does, ...opening }) =>
    unlessPermitted(confinement, "ungated", objectEntry(confinement, refOf(object)), {
      ...opening,
      does: `${does}, so requests could reach the environment without passing the gate`,
    }),
  );
