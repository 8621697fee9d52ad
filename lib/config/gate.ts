import { z } from "zod";
import { isMap, type JsonMap } from "@/lib/kube/object";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { usualClasses } from "@/lib/stack/gate/controllers";
import type { GateRules } from "@/lib/stack/gate/rules";
import { gateIn } from "./by-cluster";
import { listOf, mapOf, NonBlank, oneOf, reportIssue, section, textThat } from "./fields";

export const GatewayNames = listOf(
  textThat(
    (text) => /^[a-z0-9-]{1,63}\/[a-z0-9.-]{1,253}$/.test(text),
    "a Gateway's namespace and name",
    "Write both, such as infra/review.",
  ),
);

/** The file's scalars arrive as text, and these fields of Gateway API's filters are numbers. */
const numeric = new Set(["port", "maxSize", "statusCode", "percent", "numerator", "denominator"]);

function withNumbers(value: unknown, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => withNumbers(item));
  if (!isMap(value)) return numeric.has(key) && /^\d+$/.test(String(value)) ? Number(value) : value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, withNumbers(item, name)]));
}

const RouteFilter = z.looseObject({ type: NonBlank }).transform((filter) => withNumbers(filter) as JsonMap);

const AnnotationKey = textThat(
  (text) => /^([a-z0-9.-]+\/)?[\w.-]{1,63}$/.test(text),
  "an annotation's key",
  "Write it as on an Ingress, such as traefik.ingress.kubernetes.io/router.middlewares.",
);

/** The top-level `gate`: what makes an ingress controller ask Offshoot before it passes a request on. */
export const GateConfig = section({
  ingressAnnotations: mapOf(AnnotationKey, NonBlank).describe("Put on every Ingress, over a branch's own."),
  ingressClasses: listOf(NonBlank)
    .optional()
    .describe("The classes whose controller obeys those annotations. By default traefik or nginx, as they suggest."),
  routeFilters: z.array(RouteFilter).default([]).describe("Put first in every rule of every HTTPRoute."),
  gateways: GatewayNames.default([]).describe(
    "Gateways that ask the gate for all their routes, which then need no filter, such as infra/review.",
  ),
}).transform((gate, context): GateRules => {
  const { ingressAnnotations, routeFilters, gateways } = gate;
  if (Object.keys(ingressAnnotations).length + routeFilters.length + gateways.length === 0) {
    reportIssue(context, [], "has nothing that would make an ingress controller ask it", {
      fix: "Give it ingressAnnotations, routeFilters or gateways.",
    });
  }
  return { ...gate, ingressClasses: gate.ingressClasses ?? usualClasses(ingressAnnotations) };
});

const PublicPath = textThat(
  (text) => /^(\/(?!\.\.?(\/|$))[\w.~!$&'()+,=:@-]+)+\/?$/.test(text),
  "a plain path",
  "Write it as /webhooks/stripe, which covers all below it too: no query, wildcard, dot segment or % sign. To open every path, use `access: public`.",
);

/** The keys of a project that the gate reads. */
export const projectGateKeys = {
  access: oneOf("team", "public")
    .optional()
    .describe("Who the gate admits: whoever may view the project, which is the default, or anybody."),
  publicPaths: listOf(PublicPath).default([]).describe("Paths that the gate opens to anybody, with all below them."),
};

/** Without a gate nothing would enforce `access: team`, and the file would claim a privacy that is not there. */
export function checkAccess(
  settings: Parameters<typeof gateIn>[0] & {
    projects: Record<string, { access?: string; publicPaths: string[]; cluster?: string[] }>;
  },
  context: z.RefinementCtx,
): void {
  for (const [name, { access, publicPaths, cluster }] of Object.entries(settings.projects)) {
    const key = access === "team" ? "access" : publicPaths.length > 0 ? "publicPaths" : undefined;
    const open = [cluster ?? DEFAULT_CLUSTER].flat().find((each) => !gateIn(settings, each));
    if (!key || open === undefined) continue;
    const where = cluster ? ` in the cluster ${open}` : "";
    reportIssue(context, ["projects", name, key], `needs a gate${where}, without which every path is open to anybody`, {
      fix: `Add the top-level \`gate\`${cluster ? ` or clusters.${open}.gate` : ""}, or remove this key.`,
    });
  }
}
