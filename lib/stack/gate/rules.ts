import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { cloneJson } from "@/lib/kube/json";
import { groupKind, type KubeObject } from "@/lib/kube/object";
import { itemsAt } from "@/lib/kube/path";
import { HTTP_ROUTE, INGRESS, parentsOf } from "@/lib/kube/routes";
import { isListAnnotation } from "./controllers";

/** What makes an ingress controller ask the gate. A revision keeps the rules that it was applied with. */
export const GateRules = z.object({
  ingressAnnotations: z.record(z.string(), z.string()),
  ingressClasses: z.array(z.string()),
  routeFilters: z.array(z.record(z.string(), z.unknown())),
  gateways: z.array(z.string()),
});
export type GateRules = z.infer<typeof GateRules>;

/** The keys of an object's annotations that a controller could read as this one. Traefik ignores their case. */
export function spellingsOf({ metadata }: KubeObject, key: string): string[] {
  return Object.keys(metadata.annotations ?? {}).filter((own) => own.toLowerCase() === key.toLowerCase());
}

function gateIngress(ingress: KubeObject, { ingressAnnotations }: GateRules): void {
  for (const [key, value] of Object.entries(ingressAnnotations)) {
    const spellings = spellingsOf(ingress, key);
    const annotations = (ingress.metadata.annotations ??= {});
    const items = [value, ...spellings.map((own) => annotations[own])].flatMap((list) => String(list).split(","));
    for (const own of spellings) delete annotations[own];
    const list = [...new Set(items.map((item) => item.trim()).filter(Boolean))].join(",");
    annotations[key] = isListAnnotation(key) ? list : value;
  }
}

function gateRoute(route: KubeObject, { routeFilters }: GateRules): void {
  // A route whose parents are all Services steers a mesh's inner traffic.
  if (routeFilters.length === 0 || parentsOf(route).every(({ kind }) => kind === "Service")) return;
  for (const rule of itemsAt(route, ["spec", "rules"])) {
    const own = itemsAt(rule, ["filters"]);
    rule.filters = [
      ...cloneJson(routeFilters),
      ...own.filter((filter) => !routeFilters.some((ours) => isDeepStrictEqual(ours, filter))),
    ];
  }
}

/** The object with the gate's annotations or filters ahead of its own. Any other kind is given back as it is. */
export function withGate(object: KubeObject, rules: GateRules | undefined): KubeObject {
  const kind = groupKind(object);
  if (!rules || (kind !== INGRESS && kind !== HTTP_ROUTE)) return object;
  const gated = cloneJson(object);
  (kind === INGRESS ? gateIngress : gateRoute)(gated, rules);
  return gated;
}
