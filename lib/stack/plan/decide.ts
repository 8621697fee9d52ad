import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { problemAt } from "@/lib/manifests/manifest";
import type { Desired } from "@/lib/stack/prepare/prepare";
import { isOurs, isPatch } from "@/lib/stack/stack";
import { claimsSpec, datedBy } from "./claims";
import { decideCreate } from "./create";
import { decideForeign } from "./foreign";
import { decideDoneJob, decideJob, endOfJob } from "./jobs";
import { decidePatch } from "./patch";
import { decideReplace } from "./replace";
import type { Decision, Existing, Planning } from "./step";
import { decideUpdate } from "./update";

async function decideAbsent(planning: Planning, desired: Desired, going?: KubeObject): Promise<Decision> {
  const { manifest, object } = desired;
  if (going && traitsOf(going).holdsData) {
    planning.blockers.push(
      problemAt(manifest, [], {
        code: "being-deleted",
        message: `${labelOf(going)} is being deleted, and cannot be made again until it is gone.`,
        evidence: (going.metadata.finalizers ?? []).map((finalizer) => `It is held by the finalizer ${finalizer}.`),
        fix: "Wait until it is gone. A claim goes only when no pod uses it.",
      }),
    );
  }
  const done = traitsOf(object).runsOnce ? await decideDoneJob(planning, desired) : undefined;
  return done ?? decideCreate(planning, desired, going);
}

async function decideOurs(planning: Planning, existing: Existing): Promise<Decision> {
  const { ref, live } = existing;
  const entry = { ...planning.stack.inventory.get(keyOf(ref)), ...ref, uid: live.metadata.uid, kept: undefined };
  const finished = traitsOf(live).runsOnce ? endOfJob(live) : undefined;
  if (finished === "failed") return decideReplace(planning, { ...existing, entry, notes: ["Failed last time"] }, []);
  const decision = await (traitsOf(live).runsOnce ? decideJob : decideUpdate)(planning, { ...existing, entry });
  return decision.action === "replace" ? decision : { ...decision, finished };
}

async function decideWhole(planning: Planning, desired: Desired): Promise<Decision> {
  const ref = refOf(desired.object);
  const live = planning.live.get(keyOf(ref));
  if (!live || live.metadata.deletionTimestamp) return decideAbsent(planning, desired, live);
  const existing: Existing = { action: "update", ref, manifest: desired.manifest, body: desired.object, live };
  return isOurs(planning.stack, live) ? decideOurs(planning, existing) : decideForeign(planning, existing);
}

export async function planObject(planning: Planning, desired: Desired): Promise<Decision> {
  if (isPatch(desired.manifest.object)) return decidePatch(planning, desired);
  const decision = await decideWhole(planning, desired);
  const claims = claimsSpec(decision.body);
  if (!claims || !decision.entry) return decision;
  const since = planning.stack.inventory.get(keyOf(decision.ref))?.claims?.since;
  return { ...decision, entry: datedBy({ ...decision.entry, claims: { ...claims, since } }, decision.live) };
}
