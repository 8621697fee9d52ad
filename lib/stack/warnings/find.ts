import type { Cluster } from "@/lib/kube/cluster";
import type { Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { retiredAnnotations } from "./annotations";
import { danglingIngresses } from "./ingresses";
import { longStatefulSets, unfilledVariables } from "./names";
import { unprovided } from "./references";
import { WarningContext, type WarningRule, type WarningTarget } from "./context";
import { idleServices } from "./services";

const rules: WarningRule[] = [
  unfilledVariables,
  unprovided,
  idleServices,
  danglingIngresses,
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
