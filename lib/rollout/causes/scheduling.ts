import { containersIn } from "@/lib/rollout/container";
import { quoted, type Finding, timeouts } from "@/lib/rollout/finding";
import { conditionOf, createdAt, wordsOf } from "@/lib/rollout/shapes";
import type { PodScope, CauseRule } from "./scope";

type Explanation = Pick<Finding, "fix" | "path" | "container"> & { cause: string };
type Reading = (said: string, scope: PodScope) => Explanation | undefined;

const when =
  (pattern: RegExp, explanation: Explanation): Reading =>
  (said) =>
    pattern.test(said) ? explanation : undefined;

const tooLittle: Reading = (said, { pod }) => {
  const resource = /Insufficient ([\w./-]*\w)/.exec(said)?.[1];
  if (!resource) return undefined;
  const asking = containersIn(pod).filter(({ spec }) => spec.resources?.requests?.[resource]);
  const amounts = asking.map(({ spec }) => spec.resources?.requests?.[resource]).join(" + ");
  return {
    cause: `no node has enough free ${resource}${amounts && ` for the ${amounts} that it asks for`}.`,
    fix: `Lower resources.requests.${resource}, tear down environments that nobody uses, or add a node.`,
    container: asking[0]?.name,
    path: asking[0] && [...asking[0].path, "resources"],
  };
};

const wrongLabels: Reading = (said, { pod }) => {
  if (!said.includes("didn't match Pod's node affinity/selector")) return undefined;
  const labels = Object.entries(pod.spec?.nodeSelector ?? {}).map(([key, value]) => `${key}=${value}`);
  return {
    cause: `no node ${labels.length > 0 ? `has the labels that it asks for (${labels.join(", ")})` : "matches its node affinity"}.`,
    fix: "Correct or remove its nodeSelector or affinity; `kubectl get nodes --show-labels` shows what there is.",
    path: ["spec", labels.length > 0 ? "nodeSelector" : "affinity"],
  };
};

const tainted: Reading = (said) => {
  const found = /untolerated taint(?: \{([^}]*?)(?:: )?\})?/.exec(said);
  if (!found) return undefined;
  const taint = found[1] ? ` (${found[1]})` : "";
  if (/^node\.kubernetes\.io\//.test(found[1] ?? "")) {
    return { cause: `no node is fit for work${taint}.`, fix: "Check the nodes with `kubectl describe nodes`." };
  }
  return {
    cause: `the nodes are reserved by a taint${taint} that it does not tolerate.`,
    fix: "Add a toleration for the taint, or add a node without it.",
    path: ["spec", "tolerations"],
  };
};

/** The scheduler gives a reason for each group of nodes. Those that a node meets last are nearest to a fit, and come first. */
const readings: Reading[] = [
  when(/no nodes available|^0\/0 nodes/, {
    cause: "the cluster has no node to run it on.",
    fix: "Add a node to the cluster, or check with `kubectl get nodes` that this is the right cluster.",
  }),
  when(/pod (anti-)?affinity|topology spread/, {
    cause: "its rules about which pods to share a node with leave no node for it.",
    fix: "Run fewer replicas, or make the affinity or spread rule a preference.",
    path: ["spec", "affinity"],
  }),
  when(/persistent ?volume|volume (node affinity|zone|count)|free storage/i, {
    cause: "no node can get the storage that it asks for.",
    fix: "Check its claims with `kubectl describe pvc`, and their class with `kubectl get storageclass`.",
    path: ["spec", "volumes"],
  }),
  tooLittle,
  when(/Too many pods/, {
    cause: "the nodes already run as many pods as they may.",
    fix: "Tear down environments that nobody uses, or add a node.",
  }),
  when(/free ports/, {
    cause: "the host port that it asks for is taken on every node.",
    fix: "Remove hostPort, which only one environment on a node can have, and use a Service.",
  }),
  wrongLabels,
  tainted,
  when(/were unschedulable/, {
    cause: "the nodes are cordoned.",
    fix: "Run `kubectl uncordon` on a node, or add one.",
  }),
];

/** Room is on its way: an autoscaler adds a node, or other pods are making way. */
function relief({ context, pod }: PodScope): string | undefined {
  const last = context.eventsOf(pod).findLast(({ reason }) => /ScaleUp$|^Nominated$/.test(reason));
  if (last?.reason === "TriggeredScaleUp" || last?.reason === "Nominated") return wordsOf(last);
  return pod.status?.nominatedNodeName && `Pods are making way for it on ${pod.status.nominatedNodeName}.`;
}

export const unscheduled: CauseRule<PodScope> = (scope) => {
  const { context, pod, subject } = scope;
  if (pod.spec?.nodeName) return undefined;
  const { name } = subject.tracked;
  const condition = conditionOf(pod, "PodScheduled", "False");
  if (!condition || condition.reason === "SchedulingGated") {
    if (!context.reached(createdAt(pod) + timeouts.grace)) return [];
    const message = `${name} has not been given a node: ${condition ? "a scheduling gate holds it" : "no scheduler has looked at it"}.`;
    const fix = "Check its schedulerName and schedulingGates, and that the scheduler is running.";
    return [{ code: "unschedulable", message, evidence: [condition?.message], fix, hint: true }];
  }
  const said = condition.message ?? "";
  const reasons = said.split(/ (?:no new claims|preemption:)/)[0] ?? said;
  const { cause, ...explanation } = readings.map((read) => read(reasons, scope)).find(Boolean) ?? {
    cause: quoted(reasons),
    fix: "Correct what the scheduler names, or add a node that suits it.",
  };
  const coming = relief(scope);
  const leaving =
    /Insufficient|Too many|free ports|affinity rules/.test(reasons) &&
    context.pods.some(({ metadata }) => metadata.deletionTimestamp);
  const grace = coming ? Infinity : leaving ? 2 * timeouts.grace : timeouts.grace;
  return [
    {
      ...explanation,
      code: "unschedulable",
      message: coming ? `${name} is waiting for the cluster to make room: ${cause}` : `${name} cannot start: ${cause}`,
      cannotStart: !coming,
      evidence: [said, coming],
      finalAt: context.after(grace, createdAt(pod)),
      // A claim is unbound for a moment in every launch.
      hint: coming !== undefined || /persistentvolumeclaim/i.test(reasons),
    },
  ];
};
