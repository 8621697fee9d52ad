import { withWoken } from "@/lib/operations/sleep/woken";
import { traitsOf } from "@/lib/kube/kinds";
import { annotationKeys } from "@/lib/kube/labels";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { numberAt } from "@/lib/kube/path";
import { changesCluster } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import type { Tracked } from "@/lib/rollout/tracked";
import type { Pruning } from "@/lib/stack/apply/prune";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { wantedReplicas } from "@/lib/stack/plan/autoscaling";
import { datedBy } from "@/lib/stack/plan/claims";
import { runChecksum } from "@/lib/stack/plan/jobs";
import type { Decision } from "@/lib/stack/plan/step";
import type { EnvironmentRecord } from "@/lib/store/record";
import { limitCitedLines } from "@/lib/store/record-size";
import type { Draft } from "./draft";
import { toStored } from "./stored-manifest";

/** The results of a deploy's writes. */
export interface Written {
  applied: Map<string, KubeObject>;
  done: Pruning["done"];
  problems: Problem[];
  /** Set once a sleeping environment is wholly awake. */
  woken?: KubeObject[];
  /** What was waited for between the writes, with the Jobs that were seen to end. */
  awaited: Tracked[];
  /** When the rollout's time starts, if hooks or earlier waves have had theirs. */
  startedAt?: string;
}

/** What the rollout waits for of one decision. */
export function trackedFor(decision: Decision, applied: KubeObject | undefined, earlier: Tracked[]): Tracked[] {
  const { ref, entry, manifest, body, live } = decision;
  const object = applied ?? (changesCluster(decision) ? undefined : live);
  const uid = object?.metadata.uid ?? (decision.finished && entry?.uid);
  if (!uid || !entry || entry.patch || decision.phases || !traitsOf(ref).readiness) return [];
  const { file, line, lines, parameters } = toStored(manifest);
  const finished = decision.finished ?? earlier.find((tracked) => tracked.uid === uid)?.finished;
  const expires = numberAt(body, ["spec", "ttlSecondsAfterFinished"]) !== undefined || undefined;
  const generation = object?.metadata.generation;
  const replicas = traitsOf(ref).defaultReplicas && wantedReplicas(manifest.object);
  const wait = manifest.object.metadata.annotations?.[annotationKeys.wait] === "false" ? false : undefined;
  const { promised } = decision;
  return [{ ...ref, uid, generation, file, line, lines, parameters, finished, expires, replicas, promised, wait }];
}

export function entered(
  entry: InventoryEntry,
  decision: Decision | undefined,
  applied: KubeObject | undefined,
  key: string,
): InventoryEntry {
  // An interrupted deploy may have made a Job and not come to record its run.
  const found = decision?.action === "unchanged" && !decision.phases && traitsOf(entry).runsOnce;
  const object = applied ?? (found ? decision.live : undefined);
  if (!object || !decision) return entry;
  const { uid, creationTimestamp: startedAt = "" } = object.metadata;
  const run = traitsOf(entry).runsOnce ? { checksum: runChecksum(key, decision.body), startedAt } : undefined;
  return datedBy({ ...entry, uid, run }, object);
}

/** The record once the writes have ended: new UIDs in the inventory, what was pruned out of it, and what to wait for. */
export function withWritten(
  record: EnvironmentRecord,
  draft: Draft,
  { applied, done, problems, woken, awaited, startedAt }: Written,
): EnvironmentRecord {
  const decisions = new Map(draft.decisions.map((decision) => [keyOf(decision.ref), decision]));
  // An object that a finalizer holds stays in the inventory, so that a teardown still waits for it.
  const lingering = new Set(
    draft.removals.filter(({ live }) => live.metadata.finalizers?.length).map(({ ref }) => keyOf(ref)),
  );
  const inventory = record.inventory
    .filter((entry) => !done.has(keyOf(entry)) || (done.get(keyOf(entry)) === "deleted" && lingering.has(keyOf(entry))))
    .map((entry) => entered(entry, decisions.get(keyOf(entry)), applied.get(keyOf(entry)), draft.key));
  const earlier = [...awaited, ...record.rollout.tracked];
  const tracked = draft.decisions.flatMap((decision) =>
    trackedFor(decision, applied.get(keyOf(decision.ref)), earlier),
  );
  const copies = problems.length > 0 ? record.copies : draft.copies.held;
  const next = {
    ...record,
    inventory,
    copies,
    routes: problems.length > 0 ? record.routes : draft.routes,
    clone: problems.length > 0 ? record.clone : record.clone && { ...record.clone, due: undefined },
    hooksDue: problems.length > 0 ? record.hooksDue : undefined,
    rollout: { ...record.rollout, tracked: limitCitedLines(tracked), startedAt: startedAt ?? record.rollout.startedAt },
  };
  return woken ? withWoken(next, woken) : next;
}
