import { groupKind, keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt } from "@/lib/kube/path";
import { problemAt } from "@/lib/manifests/manifest";
import type { ObjectRef } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { marked, type Desired } from "@/lib/stack/prepare/prepare";
import { isPatch, type Stack } from "@/lib/stack/stack";
import type { Revision } from "@/lib/store/revision";

const NAME = "offshoot-policy";
const NETWORK_POLICY = "NetworkPolicy.networking.k8s.io";

const kinds = {
  resourceQuota: { apiVersion: "v1", kind: "ResourceQuota" },
  limitRange: { apiVersion: "v1", kind: "LimitRange" },
  networkPolicy: { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" },
};

type Policies = Revision["namespaceMetadata"]["policies"];

export function isPolicy(stack: Stack, ref: ObjectRef): boolean {
  const { namespace, ownsNamespace } = stack;
  return ownsNamespace && Object.values(kinds).some((type) => keyOf({ ...type, namespace, name: NAME }) === keyOf(ref));
}

/** They are not among a revision's manifests, so a rollback gets the project's policies of today. */
export function policyObjects(stack: Stack, policies: Policies = {}): Desired[] {
  return Object.entries(kinds).flatMap(([key, type]) => {
    if (!policies[key]) return [];
    const object: KubeObject = { ...type, metadata: { name: NAME, namespace: stack.namespace }, spec: policies[key] };
    return { manifest: { object, file: "offshoot.yaml", lineOf: () => undefined }, object: marked(object, stack) };
  });
}

/** Every quota and LimitRange of a namespace binds, but traffic passes if any one NetworkPolicy allows it. */
function opensNetwork(stack: Stack, object: KubeObject): boolean {
  if (groupKind(object) !== NETWORK_POLICY || object.metadata.namespace !== stack.namespace) return false;
  return isPatch(object) || ["ingress", "egress"].some((direction) => itemsAt(object, ["spec", direction]).length > 0);
}

/** The manifests that would undo a project's policies. */
export function policyBlockers(stack: Stack, policies: Policies, desired: Desired[], allowed: string[]): Problem[] {
  if (!stack.ownsNamespace) return [];
  const closed = policies?.networkPolicy && !allowed.some((kind) => /^networkpolicy(\.|$)/i.test(kind));
  return desired.flatMap(({ manifest }) => {
    const { object } = manifest;
    if (isPolicy(stack, refOf(object))) {
      const message = `${labelOf(object)} has the name that is kept for the project's policy.`;
      return problemAt(manifest, ["metadata", "name"], { code: "overrides-policy", message, fix: "Rename it." });
    }
    if (!closed || !opensNetwork(stack, object)) return [];
    return problemAt(manifest, [], {
      code: "overrides-policy",
      message: `${labelOf(object)} could allow traffic that the project's NetworkPolicy does not.`,
      fix: "Leave it out of review environments, or have NetworkPolicy added to the project's `allow.kinds`.",
      allow: { kinds: [NETWORK_POLICY] },
    });
  });
}
