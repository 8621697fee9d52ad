import type { KindTraits } from "@/lib/kube/kinds";
import type { KubeObject } from "@/lib/kube/object";
import type { Finding } from "@/lib/rollout/finding";
import type { Pod } from "@/lib/rollout/shapes";
import type { JobEnd, Tracked } from "@/lib/rollout/tracked";

/** How far one tracked object has come. */
export interface ReadinessProgress {
  done: boolean;
  ready: number;
  desired: number;
  /** Since when it has been done, or has not been. */
  since: number;
  note?: string;
  /** The pods that count for this revision. Absent for a kind that has none. */
  pods?: Pod[];
  /** The pods that are not ready, or not yet for long enough. */
  unsettled?: Pod[];
  /** The pods that the update strategy says to leave alone. */
  held?: Pod[];
  /** What makes the pods: the object itself, or a Deployment's ReplicaSet. */
  creator?: KubeObject;
  /** Its controller has created fewer pods than it wants. */
  lacksPods?: boolean;
  /** Pods of the last revision will go when the new ones are ready. */
  hasOldPods?: boolean;
  /** Problems in the object's own status. Causes in its pods are looked for later. */
  findings?: Finding[];
  warnings?: Finding[];
  /** The cluster's own deadline for it has passed. */
  overdue?: string;
  finished?: JobEnd;
  /** Until when it may make a Secret or a ConfigMap that a pod needs. */
  makesUntil?: number;
}

export function single(done: boolean, since: number, rest: Partial<ReadinessProgress> = {}): ReadinessProgress {
  return { done, ready: done ? 1 : 0, desired: 1, since, ...rest };
}

export type Readiness = NonNullable<KindTraits["readiness"]>;

/** A tracked object, its live copy if there is one, and how far it has come. */
export interface ObservedWorkload extends ReadinessProgress {
  tracked: Tracked;
  readiness: Readiness;
  object?: KubeObject;
}
