import type { Cluster } from "@/lib/kube/cluster";
import { type Manifest, problemAt } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import type { KubeObject } from "@/lib/kube/object";
import { textAt, type Path } from "@/lib/kube/path";
import { containersOf, referencesOf } from "@/lib/kube/pod-spec";
import { howToFill, variablesIn } from "@/lib/manifests/variables";
import { valuesAt } from "@/lib/stack/confine/walk";
import { retiredAnnotations } from "./annotations";
import { danglingIngresses, danglingRoutes } from "./ingresses";
import { unprovided } from "./references";
import { WarningContext, type WarningRule, type WarningTarget } from "./context";
import { idleServices } from "./services";

/** A pod's controller-revision-hash label is the name, a dash and up to 10 characters, and a label holds 63. */
const LONGEST_STATEFULSET = 52;

const longStatefulSets: WarningRule = (context) =>
  context
    .ofKind("StatefulSet.apps")
    .filter(({ object }) => object.metadata.name.length > LONGEST_STATEFULSET)
    .map((manifest) =>
      problemAt(manifest, ["metadata", "name"], {
        code: "name-too-long",
        message: `The name has ${manifest.object.metadata.name.length} characters. Kubernetes accepts a StatefulSet with more than ${LONGEST_STATEFULSET}, and then cannot create its pods.`,
        fix: `Shorten it to ${LONGEST_STATEFULSET} characters. In a namespace of its own it does not need the environment's name.`,
      }),
    );

/** The fields in which `${NAME}` cannot be meant for a shell. */
function fieldsOf(object: KubeObject): [what: string, path: Path][] {
  const hosts = { Ingress: "spec.rules.*.host", HTTPRoute: "spec.hostnames.*" }[object.kind];
  return [
    ["name", ["metadata", "name"]],
    ...containersOf(object).map(({ path }): [string, Path] => ["image", [...path, "image"]]),
    ...referencesOf(object).map(({ kind, path }): [string, Path] => [`${kind}'s name`, path]),
    ...(hosts ? valuesAt(object, hosts) : []).map(({ path }): [string, Path] => ["host", path]),
  ];
}

const unfilledVariables: WarningRule = (context) =>
  context.manifests.flatMap((manifest) =>
    fieldsOf(manifest.object).flatMap(([what, path]) =>
      variablesIn(textAt(manifest.object, path) ?? "").map((name) =>
        problemAt(manifest, path, {
          code: "unfilled-variable",
          message: `\${${name}} has no value, so it is left in the ${what} ${textAt(manifest.object, path)}.`,
          fix: howToFill(name),
        }),
      ),
    ),
  );

const rules: WarningRule[] = [
  unfilledVariables,
  unprovided,
  idleServices,
  danglingIngresses,
  danglingRoutes,
  longStatefulSets,
  retiredAnnotations,
];

/** Warns of what the cluster will accept and then not run as meant. The manifests have their final namespaces. */
export async function findWarnings(
  cluster: Cluster,
  manifests: readonly Manifest[],
  target: WarningTarget,
): Promise<Problem[]> {
  const context = new WarningContext(cluster, manifests, target);
  const found = (await Promise.all(rules.map((rule) => rule(context)))).flat();
  // Ten variables from one missing Secret are one warning, at the first of them.
  const said = new Set<string>();
  return found.filter(({ object, message }) => said.size < said.add(`${object} ${message}`).size);
}
