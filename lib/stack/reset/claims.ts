import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { describeMark, keepMarkOf, keepReason, pruneMarkOf } from "@/lib/kube/keep";
import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { groupKind, keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { referencesOf } from "@/lib/kube/pod-spec";
import { problem, type Findings, type Problem } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import { CLAIM, claimsOf, datedBy, isClaimNameOf } from "@/lib/stack/plan/claims";
import { reasonNotToPrune } from "@/lib/stack/plan/guards";
import type { StackPlan } from "@/lib/stack/plan/plan-stack";
import { entryFor } from "@/lib/stack/plan/removals";
import { isOurs, type Stack } from "@/lib/stack/stack";

export interface ResetClaims extends Findings {
  /** The claims that a reset deletes. */
  claims: KubeObject[];
  /** The UIDs of custom objects of ours whose operator made some of those. They go first. */
  owners: Set<string>;
}

function mounts(object: KubeObject, claim: KubeObject): boolean {
  return (
    object.metadata.namespace === claim.metadata.namespace &&
    referencesOf(object).some(({ kind, name }) => kind === CLAIM.kind && name === claim.metadata.name)
  );
}

/** A new claim would get the old volume back with its data, or wait for it for ever. */
function fixedVolume(claim: KubeObject, stack: Stack, { decisions }: StackPlan): string | undefined {
  const name = textAt(claim, ["spec", "volumeName"]);
  const body = decisions.find(({ ref }) => keyOf(ref) === keyOf(refOf(claim)))?.manifest.object;
  const fixed =
    textAt(body, ["spec", "volumeName"]) ??
    (name && stack.inventory.has(keyOf({ apiVersion: "v1", kind: "PersistentVolume", name })));
  return fixed ? `it is tied to PersistentVolume/${name ?? fixed}` : undefined;
}

function isOwnedBy(claim: KubeObject, owner: KubeObject): boolean {
  return claim.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}

/** A mark on the StatefulSet or the custom object that made a claim is there for the data. */
function markedToKeep(claim: KubeObject, maker: KubeObject | undefined): string | undefined {
  const mark = maker && keepMarkOf(maker);
  return keepReason(pruneMarkOf(claim)) ?? (mark && `${labelOf(maker)} has ${describeMark(mark)}`);
}

function keepsData(claim: KubeObject, reason: string): Problem {
  return problem({
    code: "data-stays",
    object: labelOf(claim),
    message: `${labelOf(claim)} keeps its data, because ${reason}.`,
    fix: "If it should be empty too, empty it by hand.",
  });
}

/** Kubernetes deletes no claim that a pod has, so the reset would stop the environment and then wait in vain. */
function foreignMountBlockers(claim: KubeObject, pods: KubeObject[], stack: Stack): Problem[] {
  return pods
    .filter((pod) => pod.metadata.labels?.[labelKeys.environment] !== stack.name && !pod.metadata.deletionTimestamp)
    .filter((pod) => mounts(pod, claim))
    .map((pod) =>
      problem({
        code: "claim-in-use",
        object: labelOf(claim),
        message: `${labelOf(claim)} cannot be emptied while ${labelOf(pod)}, which is not this environment's, uses it.`,
        fix: `Stop that pod and reset again, or annotate the claim with ${annotationKeys.keep}: "true" to keep its data.`,
      }),
    );
}

/** Sorts the claims around an environment into those that a reset deletes, and those that it warns of. */
export async function findResetClaims(cluster: Cluster, stack: Stack, planned: StackPlan): Promise<ResetClaims> {
  const steps = [...planned.decisions, ...planned.removals];
  const lives = new Map(steps.flatMap(({ ref, live }) => (live ? [[keyOf(ref), live]] : [])));
  const ours = [...lives.values()].filter((live) => isOurs(stack, live));
  const sets = [...stack.inventory.values()]
    .filter(
      (entry) => entry.claims && (!lives.has(keyOf(entry)) || ours.some((live) => keyOf(refOf(live)) === keyOf(entry))),
    )
    .map((entry) => datedBy(entry, lives.get(keyOf(entry))));
  const made = new Set(
    (await inParallel(sets, (set) => claimsOf(cluster, set))).flat().map(({ metadata }) => metadata.uid),
  );

  const found: ResetClaims = { claims: [], owners: new Set(), warnings: [], blockers: [] };
  for (const namespace of new Set([stack.namespace, ...steps.flatMap(({ ref }) => ref.namespace ?? [])])) {
    const claims = await cluster.list(CLAIM, { namespace });
    const pods = claims[0] && (await cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace }).catch(unless(403)));
    for (const claim of claims) {
      const set = sets.find((each) => isClaimNameOf(each, claim.metadata));
      const operated = ours.find((live) => isOwnedBy(claim, live));
      const kept = markedToKeep(claim, operated ?? (set && lives.get(keyOf(set))));
      if (isOurs(stack, claim) || made.has(claim.metadata.uid)) {
        const entry = stack.inventory.get(keyOf(refOf(claim))) ?? entryFor(claim, set?.adopted);
        const reason = kept ?? reasonNotToPrune(claim, entry, stack) ?? fixedVolume(claim, stack, planned);
        if (reason) found.warnings.push(keepsData(claim, reason));
        else {
          found.claims.push(claim);
          found.blockers.push(...foreignMountBlockers(claim, pods ?? [], stack));
        }
      } else if (operated && groupKind(operated) !== "StatefulSet.apps") {
        // The owner must be deleted for any of its claims to start over, and that takes them all.
        const keptSibling = claims.find((other) => isOwnedBy(other, operated) && pruneMarkOf(other));
        const reason = kept ?? (keptSibling && `${labelOf(keptSibling)} has the same owner and is marked to be kept`);
        if (reason) found.warnings.push(keepsData(claim, reason));
        else {
          found.claims.push(claim);
          found.owners.add(operated.metadata.uid ?? "");
        }
      } else if (!claim.metadata.ownerReferences?.some(({ kind }) => kind === "Pod")) {
        const atHome = stack.ownsNamespace && namespace === stack.namespace;
        if (set || ours.some((live) => mounts(live, claim)) || atHome)
          found.warnings.push(keepsData(claim, "this environment did not make it"));
      }
    }
  }
  return found;
}
