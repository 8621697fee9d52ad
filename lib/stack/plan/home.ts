import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { marks } from "@/lib/kube/marks";
import type { KubeObject } from "@/lib/kube/object";
import { problem, type Problem } from "@/lib/model/problem";
import { allowNamespaceFix, type Allowances } from "@/lib/stack/prepare/namespaces";
import { isOurs, isSystemNamespace, namespaceRef, type Stack } from "@/lib/stack/stack";

function objection(stack: Stack, live: KubeObject | undefined): Omit<Problem, "evidence"> | undefined {
  const { namespace, ownsNamespace } = stack;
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
  const owner = live.metadata.labels?.[marks.environment];
  if (ownsNamespace || !owner) return undefined;
  return {
    code: "other-environment",
    message: `The namespace ${namespace} belongs to the environment ${owner}, whose teardown deletes all that is in it.`,
    fix: "Choose another namespace, or leave it out to get one for this environment alone.",
  };
}

/** Looks at the environment's namespace. With a blocker here, nothing else can be planned. */
export async function checkHome(
  cluster: Cluster,
  stack: Stack,
  allow: Allowances,
): Promise<{ live?: KubeObject; blockers: Problem[] }> {
  const { namespace, ownsNamespace } = stack;
  const object = `Namespace/${namespace}`;
  if (isSystemNamespace(namespace) && (ownsNamespace || !allow.namespaces.includes(namespace))) {
    const message = `The namespace ${namespace} is reserved for Kubernetes, like all that start with kube-.`;
    const fix = ownsNamespace
      ? "Give the environment another name."
      : `To deploy there, ${allowNamespaceFix(namespace)}.`;
    return { blockers: [problem({ code: "namespace-not-allowed", object, message, fix })] };
  }
  try {
    const live = await cluster.get(namespaceRef(namespace));
    const found = objection(stack, live);
    return { live, blockers: found ? [problem({ ...found, object })] : [] };
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    if (!ownsNamespace) return { blockers: [] };
    return {
      blockers: [
        problem({
          code: "missing-right",
          object,
          message: "This account may not get or create namespaces, so the environment cannot have one of its own.",
          fix: "Deploy into an existing namespace with -n, or ask the cluster's administrator for a ClusterRole that allows it.",
        }),
      ],
    };
  }
}
