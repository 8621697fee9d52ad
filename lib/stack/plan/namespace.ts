import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { problem, type Problem } from "@/lib/model/problem";
import { allowNamespaceFix, type Allowances } from "@/lib/stack/prepare/namespaces";
import { isOurs, isSystemNamespace, namespaceRef, type Stack } from "@/lib/stack/stack";

/** The environment's namespace, if it exists and this account may see it. */
export type LiveNamespace = KubeObject | undefined | "forbidden";

export function readNamespace(cluster: Cluster, { namespace }: Stack): Promise<LiveNamespace> {
  return cluster.get(namespaceRef(namespace)).catch((error: unknown) => {
    if (hasStatus(error, 403)) return "forbidden";
    throw error;
  });
}

function objection(stack: Stack, live: LiveNamespace, allow: Allowances): Omit<Problem, "evidence"> | undefined {
  const { namespace, ownsNamespace } = stack;
  if (isSystemNamespace(namespace) && (ownsNamespace || !allow.namespaces.includes(namespace))) {
    return {
      code: "namespace-not-allowed",
      message: `The namespace ${namespace} is reserved for Kubernetes, like all that start with kube-.`,
      fix: ownsNamespace ? "Give the environment another name." : `To deploy there, ${allowNamespaceFix(namespace)}.`,
      ...(!ownsNamespace && { allow: { namespaces: [namespace] } }),
    };
  }
  if (live === "forbidden") {
    if (!ownsNamespace) return undefined;
    return {
      code: "missing-right",
      message: "This account may not get or create namespaces, so the environment cannot have one of its own.",
      fix: "Deploy into an existing namespace with -n, or ask the cluster's administrator for a ClusterRole that allows it.",
    };
  }
  if (!live) {
    if (ownsNamespace) return undefined;
    return {
      code: "no-such-namespace",
      message: `The namespace ${namespace} does not exist.`,
      fix: `Create it with \`kubectl create namespace ${namespace}\`, or leave it out to get a namespace for this environment alone.`,
    };
  }
  if (live.metadata.deletionTimestamp) {
    return {
      code: "being-deleted",
      message: `The namespace ${namespace} is being deleted.`,
      fix: "Deploy when it is gone.",
    };
  }
  if (ownsNamespace && !isOurs(stack, live)) {
    return {
      code: "namespace-exists",
      message: `A namespace named ${namespace} exists already, and this environment did not create it.`,
      fix: `Give the environment another name, or deploy into that namespace with -n ${namespace}, so that teardown leaves it.`,
    };
  }
  const owner = live.metadata.labels?.[labelKeys.environment];
  if (ownsNamespace || !owner) return undefined;
  return {
    code: "other-environment",
    message: `The namespace ${namespace} belongs to the environment ${owner}, whose teardown deletes all that is in it.`,
    fix: "Choose another namespace, or leave it out to get one for this environment alone.",
  };
}

/** Checks that the namespace can be used. If this gives a blocker, nothing else can be planned. */
export function checkNamespace(
  stack: Stack,
  home: LiveNamespace,
  allow: Allowances,
): { live?: KubeObject; blockers: Problem[] } {
  const found = objection(stack, home, allow);
  const blockers = found ? [problem({ ...found, object: `Namespace/${stack.namespace}` })] : [];
  return { live: home === "forbidden" ? undefined : home, blockers };
}
