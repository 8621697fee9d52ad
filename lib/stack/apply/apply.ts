import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus, isSchemaMismatch, statusOf } from "@/lib/kube/errors";
import { stages, traitsOf } from "@/lib/kube/kinds";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { problemAt } from "@/lib/manifests/manifest";
import { problemsOf } from "@/lib/model/error";
import { changesCluster } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { inParallel, changeOwner } from "@/lib/stack/concurrency";
import { patchManager } from "@/lib/stack/fields/managers";
import { restore } from "@/lib/stack/fields/restore";
import { takeOver } from "@/lib/stack/fields/takeover";
import { explainRefusal, isOutage } from "@/lib/stack/plan/refusals";
import type { Decision } from "@/lib/stack/plan/step";
import { carriesId, isNamespaceFixture, type Stack } from "@/lib/stack/stack";
import { keepClaims } from "./keep-claims";
import { waitUntil, waitUntilEffective, waitUntilGone } from "./wait";

export interface Applying {
  cluster: Cluster;
  stack: Stack;
  /** How long a replaced object may take to go. */
  timeoutMs: number;
  /** Receives each object as its apply left it, by key. */
  applied: Map<string, KubeObject>;
  onApplied(): void;
}

/** Refusals that pass by themselves, moments after a namespace, a quota or a role was made. */
const notYet =
  /serviceaccount "[^"]+" not found|status unknown for quota|attempting to grant RBAC permissions|could not find the requested resource/;

export function isEarlyRefusal(error: unknown): boolean {
  return notYet.test(statusOf(error)?.message ?? "");
}

function pinned(body: KubeObject, pin: { uid?: string; resourceVersion?: string }): KubeObject {
  return { ...body, metadata: { ...body.metadata, ...pin } };
}

/** An apply ignores the version when it creates, so one that nothing has makes it refuse what appeared since the plan. */
async function createOnly({ cluster, stack }: Applying, body: KubeObject): Promise<KubeObject> {
  try {
    return await cluster.apply(pinned(body, { resourceVersion: "1" }));
  } catch (error) {
    if (statusOf(error)?.message.includes("resourceVersion should not be set")) return cluster.apply(body);
    const live = hasStatus(error, 409) ? await cluster.get(refOf(body)) : undefined;
    const fixture =
      stack.ownsNamespace && body.metadata.namespace === stack.namespace && isNamespaceFixture(refOf(body));
    if (live && (fixture || carriesId(stack, live))) return cluster.apply(pinned(body, { uid: live.metadata.uid }));
    throw error;
  }
}

async function write(applying: Applying, decision: Decision): Promise<KubeObject> {
  const { cluster, stack } = applying;
  const { action, body, live, takeover = [], patch } = decision;
  if (!live || action === "create" || action === "replace") return createOnly(applying, body);
  const target = pinned(decision.inPlace ?? body, { uid: live.metadata.uid });
  if (patch) {
    const manager = patchManager(stack);
    const back = patch.dropped.filter(({ theirs }) => theirs !== undefined);
    if (back.length > 0) await restore(cluster, live, back, { manager, leave: false });
    return cluster.apply(target, { manager });
  }
  if (takeover.length > 0) await takeOver(cluster, live, takeover);
  if (carriesId(stack, live)) return cluster.apply(target);
  return changeOwner(cluster, stack, live, (preconditions) => cluster.apply(pinned(target, preconditions)));
}

async function carryOut(applying: Applying, decision: Decision): Promise<void> {
  const { cluster, stack } = applying;
  const { action, live, ref } = decision;
  if (live && action === "replace") {
    await keepClaims(cluster, live);
    await changeOwner(cluster, stack, live, (preconditions) => cluster.delete(ref, preconditions));
  }
  if (live && (action === "replace" || action === "create")) await waitUntilGone(cluster, live, applying.timeoutMs);

  let refusal: unknown;
  const written = await waitUntil(cluster, 10_000, async () => {
    try {
      applying.applied.set(keyOf(ref), await write(applying, decision));
      return true;
    } catch (error) {
      const status = statusOf(error);
      // A CRD's new schema reaches the server's handler a moment after it is stored.
      const early = status && (isEarlyRefusal(error) || (isSchemaMismatch(status) && decision.notes?.length));
      if (!early) throw error;
      refusal = error;
      return false;
    }
  });
  if (!written) throw refusal;
  await waitUntilEffective(cluster, applying.applied.get(keyOf(ref)) ?? decision.body);
  applying.onApplied();
}

async function explain(cluster: Cluster, { manifest }: Decision, error: unknown): Promise<Problem[]> {
  if (hasStatus(error, 409) || statusOf(error)?.message.includes("metadata.uid")) {
    const message = `${labelOf(manifest.object)} was made, deleted or taken over by somebody else after the plan, so it was left alone.`;
    return [problemAt(manifest, [], { code: "changed-meanwhile", message, fix: "Deploy again, for a new plan." })];
  }
  if (!isOutage(error)) return explainRefusal(cluster, manifest, error);
  cluster.signal?.throwIfAborted();
  return problemsOf(error).map((cause) => problemAt(manifest, [], cause));
}

/** Applies stage by stage, and stops after the first stage in which something was refused. Gives those refusals. */
export async function applyDecisions(applying: Applying, decisions: Decision[]): Promise<Problem[]> {
  for (const stage of stages) {
    const due = decisions.filter((decision) => changesCluster(decision) && traitsOf(decision.ref).stage === stage);
    const results = await inParallel(due, (decision) =>
      carryOut(applying, decision).catch((error: unknown) => explain(applying.cluster, decision, error)),
    );
    const problems = results.flatMap((result) => result ?? []);
    if (problems.length > 0) return problems;
  }
  return [];
}
