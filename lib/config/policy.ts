import { z } from "zod";
import { reportIssue, listOf, mapOf, oneOf, section, textThat } from "./fields";

// Each of these is the `spec` of its kind. A misspelt key is refused here, since in a policy it could allow everything.

const Quantities = mapOf(
  z.string(),
  textThat(
    (text) => /^(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/.test(text),
    "a quantity",
    "Write it as Kubernetes does, such as 4, 500m or 8Gi.",
  ),
);
const SomeQuantities = z.unknown().pipe(Quantities).optional();

const Values = listOf(z.string()).optional();

const ResourceQuota = section({
  hard: Quantities,
  scopes: Values,
  scopeSelector: section({
    matchExpressions: z.array(section({ scopeName: z.string(), operator: z.string(), values: Values })),
  }).optional(),
});

const LimitRange = section({
  limits: z.array(
    section({
      type: oneOf("Container", "Pod", "PersistentVolumeClaim"),
      default: SomeQuantities,
      defaultRequest: SomeQuantities,
      min: SomeQuantities,
      max: SomeQuantities,
      maxLimitRequestRatio: SomeQuantities,
    }),
  ),
});

const Selector = section({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(section({ key: z.string(), operator: oneOf("In", "NotIn", "Exists", "DoesNotExist"), values: Values }))
    .optional(),
});

const Peers = z
  .array(
    section({
      podSelector: Selector.optional(),
      namespaceSelector: Selector.optional(),
      ipBlock: section({ cidr: z.string(), except: Values }).optional(),
    }),
  )
  .optional();

const Port = z.string().transform((text) => (/^\d+$/.test(text) ? Number(text) : text));
const Ports = z
  .array(section({ port: Port.optional(), endPort: Port.optional(), protocol: oneOf("TCP", "UDP", "SCTP").optional() }))
  .optional();

const NetworkPolicy = section({
  podSelector: Selector.default({}),
  policyTypes: listOf(oneOf("Ingress", "Egress")).optional(),
  ingress: z.array(section({ from: Peers, ports: Ports })).optional(),
  egress: z.array(section({ to: Peers, ports: Ports })).optional(),
});

/** The `policies` of a project: what is put into each environment's own namespace. */
export const PolicyConfig = section({
  resourceQuota: ResourceQuota.optional(),
  limitRange: LimitRange.optional(),
  networkPolicy: NetworkPolicy.optional(),
});

export function checkPolicies(project: { namespace?: string; policies?: object }, context: z.RefinementCtx): void {
  if (project.namespace === undefined || Object.keys(project.policies ?? {}).length === 0) return;
  reportIssue(context, ["policies"], "cannot go into a namespace that environments share", {
    fix: "Remove `namespace`, or remove `policies` and put them into that namespace yourself.",
  });
}

const Cap = textThat(
  (text) => /^\d{1,6}$/.test(text),
  "a whole number",
  "Write how many environments there may be, such as 20. Leave the key out for no cap.",
).transform(Number);

/** The `caps` of a project: how many environments it may have in all, and how many of them one person. */
export const CapsConfig = section({ environments: Cap.optional(), perPerson: Cap.optional() });
