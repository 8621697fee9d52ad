import type { KubeObject } from "@/lib/kube/object";
import type { EnvironmentRecord } from "@/lib/store/record";

/** The record once everything is awake. A cache's sleeping copy has 0 of 0 pods ready, and must not pass for the woken one. */
export function withWoken(record: EnvironmentRecord, woken: KubeObject[]): EnvironmentRecord {
  const generations = new Map(woken.map(({ metadata }) => [metadata.uid, metadata.generation ?? 0]));
  const tracked = record.rollout.tracked.map((one) => ({
    ...one,
    generation: Math.max(one.generation ?? 0, generations.get(one.uid) ?? 0) || undefined,
  }));
  return { ...record, sleep: undefined, rollout: { ...record.rollout, tracked } };
}
