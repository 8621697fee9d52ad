import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import type { JsonMap } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";
import { unlessPermitted, type ConfinementRule } from "./confinement";
import { mapsWhere } from "./walk";

const ours = /^(copy\.)?offshoot\.dev\//;
const forPeople: string[] = [annotationKeys.mode, annotationKeys.keep, annotationKeys.restart, annotationKeys.wait];

/** Keys that make a well-known controller act for the object outside its namespace. */
const instructions: [RegExp, string][] = [
  [
    /^((nginx\.)?ingress\.kubernetes\.io|nginx\.org|haproxy(\.org|-ingress\.github\.io))\/(.*-snippets?|config-\w+)$/,
    "writes into the configuration of an ingress controller that serves others too",
  ],
  [
    /^(reflector\.v1\.k8s\.emberstack\.com\/reflect(s|ion-auto-enabled)|replicator\.v1\.mittwald\.de\/replicate-(from|to|to-matching)|kubed\.appscode\.com\/sync)$/,
    "has it copied from or to other namespaces",
  ],
];

/** Their value may be `namespace/name`, which the controller reads with its own rights. */
const references =
  /^nginx\.ingress\.kubernetes\.io\/(auth-secret|auth-tls-secret|proxy-ssl-secret|auth-proxy-set-headers|custom-headers|fastcgi-params-configmap)$/;

const keyed = new Set<unknown>(["labels", "annotations", "matchLabels", "selector"]);

/** The keys in a map of labels or annotations, or in a selector. An expression counts as the label that it asks for. */
function keysIn(map: JsonMap, path: Path): { key: string; value: unknown; path: Path }[] {
  if (keyed.has(path.at(-1))) return Object.entries(map).map(([key, value]) => ({ key, value, path: [...path, key] }));
  const [value] = map.operator === "In" && Array.isArray(map.values) && map.values.length === 1 ? map.values : [];
  return [{ key: String(map.key), value, path: [...path, "key"] }];
}

export const metadata: ConfinementRule = ({ object }, confinement) => {
  const { name, namespace } = confinement.stack;
  const objection = (key: string, value: unknown): string | undefined => {
    if (ours.test(key)) {
      const isTrue = forPeople.includes(key) || (key === labelKeys.environment && value === name);
      return isTrue ? undefined : "is how Offshoot tells whose an object is";
    }
    if (references.test(key) && String(value).includes("/") && !String(value).startsWith(`${namespace}/`)) {
      return "reads from another namespace";
    }
    return instructions.find(([pattern]) => pattern.test(key))?.[1];
  };
  return mapsWhere(object, (_, path) => keyed.has(path.at(-1)) || path.at(-2) === "matchExpressions")
    .flatMap(({ value, path }) => keysIn(value, path))
    .flatMap(({ key, value, path }) => {
      const effect = objection(key, value);
      if (!effect) return [];
      const instead = key === labelKeys.environment ? "Give it the value ${ENVIRONMENT}" : "Remove it";
      return unlessPermitted(confinement, "metadata", key, { path, does: `uses ${key}, which ${effect}`, instead });
    });
};
