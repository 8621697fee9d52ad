import { keyOf } from "@/lib/kube/object";
import { IMMEDIATELY, quoted, type Finding } from "@/lib/rollout/finding";
import { timeouts } from "@/lib/rollout/timeouts";
import { reportOf } from "@/lib/rollout/readiness/custom";
import type { Report } from "@/lib/rollout/readiness/reported";
import type { Promised } from "@/lib/rollout/tracked";
import type { PodScope } from "./scope";

/** For an annotated Ingress or Gateway, cert-manager makes a Certificate with the Secret's name. */
function certificateReport({ context, pod }: PodScope, { name }: Promised): Report | undefined {
  const ref = { apiVersion: "cert-manager.io/v1", kind: "Certificate", namespace: pod.metadata.namespace, name };
  const fact = context.ask(keyOf(ref), { type: "object", ref });
  return fact?.type === "object" && fact.object ? reportOf(fact.object) : undefined;
}

/** Turns the finding that an input is missing into one that waits for the controller that is to provide it. */
export function awaitingController(scope: PodScope, missing: Finding, promised: Promised): Finding {
  const { by, kind, name } = promised;
  const own = promised.for === `${kind}/${name}`;
  const report = /^(Ingress|Gateway|ListenerSet)\//.test(promised.for) ? certificateReport(scope, promised) : undefined;
  const asked = own ? `Its annotation asks ${by} to fill it.` : `${promised.for} asks ${by} to make it.`;
  const finding = {
    ...missing,
    evidence: [...(missing.evidence ?? []), report?.source && `Certificate/${name}: ${report.source}`],
    message: `${missing.message} ${asked}`,
    fix: `Check that ${by} is running and what it says of ${promised.for}. If it is only slow, raise --timeout.`,
  };
  if (report?.state !== "failed") return { ...finding, hint: true, finalAt: undefined };
  const message = `${missing.message} ${by} has failed to make it for ${promised.for}: ${quoted(report.message ?? "")}`;
  // An earlier failure may be about a spec that this deploy has corrected.
  const isNew = report.since >= scope.context.startedAt || !scope.context.predates(scope.pod);
  const fix = `Correct what it names; \`kubectl describe certificate ${name}\` says more.`;
  return { ...finding, message, fix, finalAt: isNew ? IMMEDIATELY : scope.context.after(timeouts.grace, 0) };
}
