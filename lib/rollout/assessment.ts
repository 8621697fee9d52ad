import type { KubeObject } from "@/lib/kube/object";
import type { PodSummary, Workload } from "@/lib/model/environment";
import type { ObjectRef } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import type { Fact, Lookup } from "./lookup";
import type { JobEnd, RolloutPolicy, Tracked } from "./tracked";

/** Times are milliseconds since the epoch. */
export interface AssessInput {
  tracked: readonly Tracked[];
  /** The environment's tracked objects, ReplicaSets and Pods, trimmed. */
  objects: readonly KubeObject[];
  /** Trimmed. Those of other environments do no harm, and those of pods that are gone are of use. */
  events: readonly KubeObject[];
  /** By lookup key. */
  facts: ReadonlyMap<string, Fact>;
  now: number;
  /** When this deploy began. Statuses and events from before then are about an earlier one. */
  startedAt: number;
  policy: RolloutPolicy;
  /** The deploy has no outcome yet, so its timeout holds however often its pods are replaced. */
  underWay?: boolean;
}

/** Ends a back-off that has outlived its cause. Each `key` is carried out once. */
export interface Nudge extends ObjectRef {
  uid: string;
  key: string;
  /** `replace` deletes a pod so that its controller makes another. `touch` has an object looked at again. */
  action: "replace" | "touch";
}

export interface Assessment {
  state: "deploying" | "waiting" | "ready" | "failed";
  workloads: Workload[];
  /** The gravest first. While it is deploying, these may still heal. */
  problems: Problem[];
  warnings: Problem[];
  pods: PodSummary[];
  /** Answers that are missing or too old. A failure's evidence is complete when there are none. */
  lookups: Lookup[];
  /** When time alone may change the answer. */
  recheckAt?: number;
  /** The workloads are ready, and the checks of its address have yet to pass. */
  awaitsChecks?: boolean;
  nudges: Nudge[];
  finishedJobs: { uid: string; finished: JobEnd }[];
}
