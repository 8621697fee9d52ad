import { keyOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { referencesOf } from "@/lib/kube/pod-spec";
import { readEvents, type ClusterEvent } from "@/lib/rollout/event";
import { IMMEDIATELY, quoted, type Finding, timeouts } from "@/lib/rollout/finding";
import type { Fact } from "@/lib/rollout/lookup";
import type { RolloutContext } from "@/lib/rollout/context";
import { conditionOf, createdAt, wordsOf } from "@/lib/rollout/shapes";
import { makersFinished, type PodScope, type CauseRule } from "./scope";

type ClassFact = (Fact & { type: "object" | "unknown" }) | "none" | undefined;

const hasConsumer = (claim: KubeObject): boolean =>
  claim.metadata.annotations?.["volume.kubernetes.io/selected-node"] !== undefined;

export function storageClassOf(claim: KubeObject, context: RolloutContext): ClassFact {
  const name = textAt(claim, ["spec", "storageClassName"]);
  if (!name) return "none";
  const ref = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", name };
  // A class's binding mode cannot change.
  return context.ask(keyOf(ref), { type: "object", ref }, (last) =>
    last.type === "unknown" || last.object ? Infinity : 20_000,
  );
}

function eventsOfClaim(claim: KubeObject, context: RolloutContext): ClusterEvent[] {
  const { uid = "", namespace = "" } = claim.metadata;
  const watched = context.eventsOf(claim);
  if (watched.length > 0) return watched;
  const fact = context.ask(uid, { type: "events", namespace, uid }, (last) =>
    last.type === "events" && last.events.length === 0 && last.at < createdAt(claim) + timeouts.grace ? 2000 : 60_000,
  );
  return fact?.type === "events" ? readEvents(fact.events) : [];
}

/** Such a claim stays Pending, and rightly, until a pod that uses it has a node. */
export function waitsForPod(claim: KubeObject, storageClass: ClassFact, context: RolloutContext): boolean {
  if (storageClass === "none" || storageClass === undefined || hasConsumer(claim)) return false;
  if (storageClass.type === "object") return storageClass.object?.volumeBindingMode === "WaitForFirstConsumer";
  return /^WaitFor(FirstConsumer|PodScheduled)$/.test(eventsOfClaim(claim, context).at(-1)?.reason ?? "");
}

/** `opening` starts the sentence. */
export function unboundClaim(claim: KubeObject, context: RolloutContext, opening: string): Finding[] {
  const storageClass = storageClassOf(claim, context);
  if (storageClass === undefined) return [];
  const className = textAt(claim, ["spec", "storageClassName"]);
  const volume = textAt(claim, ["spec", "volumeName"]);
  const events = eventsOfClaim(claim, context);
  const last = events.findLast(({ warning }) => warning) ?? events.at(-1);
  const found = (cause: string, fix: string, grace: number, rest?: Partial<Finding>): Finding[] => [
    {
      code: "unbound-claim",
      topic: claim.metadata.name,
      message: `${opening}: claim "${claim.metadata.name}" ${cause}`,
      evidence: [last && wordsOf(last)],
      fix,
      path: ["spec", "storageClassName"],
      finalAt: context.after(grace, createdAt(claim)),
      hint: !context.reached(createdAt(claim) + 3000),
      ...rest,
    },
  ];
  const recreate = "A claim's class cannot be changed, so delete the empty claim first.";
  if (textAt(claim, ["status", "phase"]) === "Lost") {
    const fix = "Restore the volume, or delete the claim and redeploy to start with an empty one.";
    return found("has lost its volume.", fix, 0, { finalAt: IMMEDIATELY });
  }
  if (volume) {
    const fix = "Check that the volume exists, is free, and has the size and access modes that the claim asks for.";
    return found(`cannot have the volume "${volume}".`, fix, timeouts.grace);
  }
  if (storageClass === "none") {
    const fix = `Set storageClassName to one of \`kubectl get storageclass\`, or have one made the default.`;
    return found("names no storage class, and no free volume fits it.", fix, timeouts.grace);
  }
  if (storageClass.type === "object" ? !storageClass.object : /storageclass.* not found/.test(last?.message ?? "")) {
    const fix = `Set storageClassName to one of \`kubectl get storageclass\`, or leave it out. ${recreate}`;
    const cause = `asks for the storage class "${className}", which does not exist.`;
    return found(cause, fix, timeouts.grace, { code: "missing-storage-class" });
  }
  const fix = `Check the provisioner of the storage class "${className}", or use another class. ${recreate}`;
  if (last?.warning) return found(`gets no volume: ${quoted(last.message)}`, fix, timeouts.longGrace);
  const underWay = events.some(({ reason }) => reason.startsWith("Provisioning")) || hasConsumer(claim);
  const cause = `is still waiting for a volume of the storage class "${className}".`;
  return found(cause, fix, underWay ? Infinity : timeouts.longGrace, { hint: true });
}

/** A pod gets no node while one of its claims is missing or unbound. */
export const podClaims: CauseRule<PodScope> = (scope) => {
  const { context, pod, subject } = scope;
  if (pod.spec?.nodeName) return undefined;
  const said = conditionOf(pod, "PodScheduled", "False")?.message;
  // The scheduler says nothing while it waits for a volume, and nothing either in the moment that it needs for any pod.
  if (said ? !/persistentvolumeclaim/i.test(said) : !context.reached(createdAt(pod) + 3000)) return undefined;
  const opening = `${subject.tracked.name} cannot start`;
  const findings = referencesOf(pod).flatMap(({ kind, name, path }): Finding[] => {
    if (kind !== "PersistentVolumeClaim") return [];
    const ref = { apiVersion: "v1", kind, namespace: pod.metadata.namespace, name };
    const cached = context.named(ref)[0];
    const fact = cached ? undefined : context.ask(`${keyOf(ref)} ${makersFinished(scope)}`, { type: "object", ref });
    const claim = cached ?? (fact?.type === "object" ? fact.object : undefined);
    if (claim === null || claim?.metadata.deletionTimestamp) {
      const message = `${opening}: its storage, claim "${name}", ${claim ? "is being deleted" : "does not exist"}.`;
      const fix = "Add the PersistentVolumeClaim to the manifests and deploy again, or correct claimName.";
      const finalAt = context.after(timeouts.grace, createdAt(pod));
      return [{ code: "missing-claim", topic: name, message, evidence: [said], fix, path, finalAt, mayBeMade: true }];
    }
    if (!claim || textAt(claim, ["status", "phase"]) === "Bound") return [];
    if (waitsForPod(claim, storageClassOf(claim, context), context)) return [];
    // The claims of a StatefulSet's pods differ only in their number.
    const topic = name.replace(/-\d+$/, "");
    return unboundClaim(claim, context, opening).map((finding) => ({ ...finding, topic, path }));
  });
  if (findings.length === 0 && !context.uninformed) return undefined;
  return findings.map((finding) => ({ ...finding, cannotStart: true }));
};
