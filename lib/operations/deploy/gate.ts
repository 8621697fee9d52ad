import { isDeepStrictEqual } from "node:util";
import { gateIn } from "@/lib/config/by-cluster";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { HTTP_ROUTE, INGRESS, pathPrefixes } from "@/lib/kube/routes";
import { problemAt } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { ANY, hostClaims } from "@/lib/stack/confine/host-claims";
import { isListAnnotation } from "@/lib/stack/gate/controllers";
import { spellingsOf, withGate, type GateRules } from "@/lib/stack/gate/rules";
import { openingsOf } from "@/lib/stack/gate/ungated";
import type { Desired } from "@/lib/stack/prepare/prepare";
import type { Routes } from "@/lib/store/record";
import type { Draft, Drafted } from "./draft";

/**
 * A server applies the gate of today, also in a rollback. A command line on the cluster keeps the one that the
 * environment has, so that its deploy never opens it, and so does whatever rolls nothing out.
 */
export function gateRulesOf(
  { served, projects, clusterName }: Context,
  { previous }: Pick<Target, "previous">,
  keeps: boolean,
): GateRules | undefined {
  return served && !keeps ? gateIn(projects.settings, clusterName) : previous?.gate;
}

/** A branch's own forward authentication, which the gate takes the place of. */
export function overriddenWarnings(desired: Desired[], gate: GateRules | undefined): Problem[] {
  const annotations = Object.entries(gate?.ingressAnnotations ?? {}).filter(([key]) => !isListAnnotation(key));
  return desired
    .filter(({ object }) => groupKind(object) === INGRESS)
    .flatMap(({ manifest, manifest: { object } }) =>
      annotations
        .flatMap(([key, value]) =>
          spellingsOf(object, key).filter((own) => object.metadata.annotations?.[own] !== value),
        )
        .map((key) =>
          problemAt(manifest, ["metadata", "annotations", key], {
            code: "gate-overrides",
            message: `${labelOf(object)} gets the gate's value for ${key} in place of its own.`,
            fix: "Leave that annotation out of review environments.",
          }),
        ),
    );
}

const isRoute = (object: KubeObject): boolean => [INGRESS, HTTP_ROUTE].includes(groupKind(object));

/** No annotation or filter is known, so that every Ingress and route counts as open. */
const NO_GATE: GateRules = { ingressAnnotations: {}, ingressClasses: [], routeFilters: [], gateways: [] };

/** A host whose every path is the environment's needs no entry. */
function pathsOf(hosts: string[], prefixesAt: (host: string) => string[]): Routes["paths"] {
  const entries = hosts.map((host): [string, string[]] => [host, [...new Set(prefixesAt(host))]]);
  const partial = entries.filter(([, prefixes]) => prefixes.length > 0 && !prefixes.includes("/"));
  return partial.length > 0 ? Object.fromEntries(partial) : undefined;
}

/** The environment's hosts once a plan has been carried out, and whether every way in then asks the gate. */
export function routesOf({ decisions, removals, gate = NO_GATE, redactor, rendered }: Drafted): Routes {
  const objects = [
    // One that is somebody else's and matches its manifest is left as it is.
    ...decisions.map(({ entry, body, manifest, live }) =>
      entry?.patch ? manifest.object : entry ? body : (live ?? body),
    ),
    ...removals.filter(({ does }) => does === "hold").map(({ live }) => live),
  ];
  // The gate admits at no unknown host, so a rule for any host is known by the environment's own.
  const own = URL.parse(rendered.variables.URL ?? "")?.hostname ?? ANY;
  const claims = objects
    .filter(isRoute)
    .flatMap((object) =>
      hostClaims(object).flatMap(({ routes, value }) =>
        routes ? { host: value === ANY ? own : value, value, object } : [],
      ),
    );
  // Records are no place for secrets, so a host with a secret parameter in it stays unknown to the gate.
  const isPlain = (text: string): boolean => redactor.text(text) === text;
  const hosts = [...new Set(claims.map(({ host }) => host))].filter(isPlain);
  const prefixesAt = (host: string): string[] =>
    claims
      .flatMap((claim) => (claim.host === host ? pathPrefixes(claim.object, claim.value) : []))
      .map((prefix) => (isPlain(prefix) ? prefix : "/"));
  const isGated = (object: KubeObject): boolean =>
    openingsOf(object, gate).length === 0 && isDeepStrictEqual(withGate(object, gate), object);
  return { hosts, gated: objects.every(isGated), paths: pathsOf(hosts, prefixesAt) };
}

/** What holds while a plan is carried out, or if it fails: the old objects may still be there beside the new. */
export function routesMeanwhile({ target: { record }, routes: next }: Draft): Routes {
  if (!record) return next;
  const hosts = [...new Set([...(record.routes?.hosts ?? []), ...next.hosts])];
  const prefixesAt = (host: string): string[] =>
    [next, record.routes].flatMap((routes) => (routes?.hosts.includes(host) ? (routes.paths?.[host] ?? "/") : []));
  return { hosts, gated: next.gated && record.routes?.gated === true, paths: pathsOf(hosts, prefixesAt) };
}
