import type { Cluster } from "@/lib/kube/cluster";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { HTTP_ROUTE, INGRESS } from "@/lib/kube/routes";
import { problem, type Problem } from "@/lib/model/problem";
import type { RolloutChecks } from "@/lib/rollout/checks";
import { inParallel } from "@/lib/stack/concurrency";
import { bareRef } from "@/lib/stack/stack";

type Objection = Pick<Problem, "message" | "fix" | "evidence">;

/** An Ingress has no conditions. A controller that takes it gives it an address. */
function ofIngress(ingress: KubeObject): Objection | undefined {
  if (itemsAt(ingress, ["status", "loadBalancer", "ingress"]).length > 0) return undefined;
  const name =
    textAt(ingress, ["spec", "ingressClassName"]) ?? ingress.metadata.annotations?.["kubernetes.io/ingress.class"];
  return {
    message: `No ingress controller has accepted ${labelOf(ingress)}.`,
    evidence: ["Its status has no address.", name ? `Its class is ${name}.` : "It names no class."],
    fix: "Set its ingressClassName to a class that `kubectl get ingressclass` lists, and check that its controller runs and publishes its address.",
  };
}

function ofHttpRoute(route: KubeObject): Objection | undefined {
  const conditions = itemsAt(route, ["status", "parents"]).flatMap((parent) => itemsAt(parent, ["conditions"]));
  const accepted = conditions.filter(({ type }) => type === "Accepted");
  if (accepted.some(({ status }) => status === "True")) return undefined;
  const reasons = accepted.slice(0, 5).map(({ reason, message }) => [reason, message].filter(Boolean).join(": "));
  return {
    message: `No Gateway has accepted ${labelOf(route)}.`,
    evidence: reasons.length > 0 ? reasons : ["No controller has written its status."],
    fix: "Check that its parentRefs name a Gateway that exists, and that a listener there allows this namespace and host.",
  };
}

const objections: Record<string, (route: KubeObject) => Objection | undefined> = {
  [INGRESS]: ofIngress,
  [HTTP_ROUTE]: ofHttpRoute,
};

/** Why a live Ingress or route does not count as accepted, if it does not. */
export function objectionTo(route: KubeObject): Objection | undefined {
  return objections[groupKind(route)]?.(route);
}

/** The routes to the address that no controller has accepted. One that cannot be read is not named. */
export async function unacceptedRoutes(cluster: Cluster, { routes }: RolloutChecks): Promise<Problem[]> {
  const found = await inParallel(routes, async ({ file, line, ...ref }) => {
    const live = await cluster.get(bareRef(ref)).catch(() => undefined);
    const objection = live && objectionTo(live);
    return objection ? [problem({ ...objection, code: "route-not-accepted", object: labelOf(live), file, line })] : [];
  });
  return found.flat();
}
