import type { z } from "zod";
import { podControls } from "@/lib/stack/confine/pods";
import { listOf, NonBlank, section, textThat } from "./fields";
import { AllowedAddress } from "./helm";
import { DNS_LABEL } from "@/lib/sources/names";

/** Only these two, because a request or a branch chooses the value of every other variable. */
const variables = /\$\{(ENVIRONMENT|NAMESPACE)\}/g;

function entries(shape: RegExp, what: string, example: string): z.ZodOptional<z.ZodType<string[]>> {
  const passes = (text: string): boolean =>
    shape.test(text.replace(variables, "x")) && !text.replace(variables, "").includes("${");
  return listOf(textThat(passes, what, `Write it as the blocker does, such as ${example}.`)).optional();
}

const PodControl = textThat(
  (text) => podControls.includes(text),
  "a control of Pod Security",
  `Use one of: ${podControls.join(", ")}.`,
);

const Namespace = textThat(
  (text) => DNS_LABEL.test(text),
  "a namespace's name",
  "Use up to 63 lower-case letters, digits and hyphens.",
);

const kindAndName = /^(\*|([^/\s]+\/)?[A-Z*]\w*\/.+)$/;

/** The `allow` of a project: what its manifests may do beyond their environment. */
export const AllowConfig = section({
  kinds: listOf(NonBlank).default([]).describe("Cluster-scoped and custom kinds, such as Certificate.cert-manager.io."),
  namespaces: listOf(Namespace)
    .default([])
    .describe("Other namespaces that objects may be in, route to or clone a volume from."),
  addresses: listOf(AllowedAddress)
    .optional()
    .describe("Where remote bases, chart dependencies, submodules and image digests may come from."),
  podSecurity: listOf(PodControl)
    .optional()
    .describe("The controls of the Pod Security baseline that pods may break, such as hostPath."),
  hosts: entries(
    /^[^A-Z\s/:]+$/,
    "a host in lower case",
    'shop.example.com or "*.${ENVIRONMENT}.example.com"',
  ).describe("Hosts outside the domain of `url` that may be claimed. * stands for any text."),
  external: entries(/^[^A-Z\s/]+$/, "a host in lower case or an IP address", "db.example.com").describe(
    "Names and addresses outside the environment that a Service may have.",
  ),
  clusterRoles: entries(/\S/, "a ClusterRole's name", "view").describe("The ClusterRoles that may be bound."),
  subjects: entries(kindAndName, "a subject", "Group/developers or monitoring/ServiceAccount/prometheus").describe(
    "Who outside the environment may be given a role, such as Group/qa.",
  ),
  rights: entries(/^\S+ \S+$/, "a verb and a resource", '"get secrets" or "* jobs.batch"').describe(
    "What a Role may grant, as a verb and a resource, such as get secrets.",
  ),
  objects: entries(kindAndName, "an object", "ConfigMap/settings or staging/Deployment/gateway").describe(
    "Other people's objects that may be adopted or patched, such as ConfigMap/flags.",
  ),
  ungated: entries(kindAndName, "an object", "Service/db or IngressRoute/*").describe(
    "Objects that may be a way in on which nothing asks the gate, such as Service/db.",
  ),
  secretTypes: entries(/^\S+$/, "a Secret's type", "kubernetes.io/service-account-token").describe(
    "The guarded types of Secret that may be made, such as a ServiceAccount's token.",
  ),
  metadata: entries(
    /^\S+$/,
    "the key of a label or an annotation",
    "nginx.ingress.kubernetes.io/server-snippet",
  ).describe("The guarded keys of labels and annotations that may be used."),
});
