import type { Cluster } from "@/lib/kube/cluster";
import type { KubeObject } from "@/lib/kube/object";
import type { HookPhase } from "@/lib/manifests/hooks";
import type { Manifest } from "@/lib/manifests/manifest";
import type { Action, ObjectRef } from "@/lib/model/plan";
import type { Findings } from "@/lib/model/problem";
import type { JobEnd, Promised } from "@/lib/rollout/tracked";
import type { Confinement } from "@/lib/stack/confine/confinement";
import type { Addition } from "@/lib/stack/fields/managers";
import type { Difference } from "@/lib/stack/fields/diff";
import type { Member } from "@/lib/stack/fields/field-set";
import type { InventoryEntry, Overwritten } from "@/lib/stack/inventory";
import type { Desired, Refused } from "@/lib/stack/prepare/prepare";
import type { Stack } from "@/lib/stack/stack";

export type Consent = "--replace" | "--adopt";

/** One change of a plan, with the unredacted values and all that carrying it out takes. */
export interface PlanStep {
  action: Action;
  ref: ObjectRef;
  manifest?: Manifest;
  live?: KubeObject;
  differences?: Difference[];
  consents?: Consent[];
  /** Consequences that do not follow from the differences. */
  notes?: string[];
  /** What the inventory says of it while the plan is carried out. Absent for an object that is not ours. */
  entry?: InventoryEntry;
  /** A reset deletes the live object before anything is applied. */
  wipes?: boolean;
  /** Only a hook has this: the phases of this plan that it runs in. It is neither applied nor followed with the rest. */
  phases?: HookPhase[];
}

/** The step for an object that is in the manifests. */
export interface Decision extends PlanStep {
  manifest: Manifest;
  body: KubeObject;
  /** What is applied to the live object in place of `body`, which only a new one could take. */
  inPlace?: KubeObject;
  /** Fields to make ours before the apply, so that it removes them. */
  takeover?: Member[];
  /** For a patch: all that it has overwritten, and those of them that it no longer sets. */
  patch?: { overwritten: Overwritten[]; dropped: Overwritten[] };
  additions?: Addition[];
  /** The Secrets and ConfigMaps of its pods that a controller is to create. */
  promised?: Promised[];
  /** A Job that has ended. */
  finished?: JobEnd;
}

export type Existing = Decision & { live: KubeObject };

/** The step for an object that is not in the manifests. */
export interface Removal extends PlanStep {
  live: KubeObject;
  entry: InventoryEntry;
  /** `release` takes our labels off; `hold` leaves it in the inventory; `forget` only takes it out of there. */
  does: "delete" | "release" | "hold" | "restore" | "forget";
  /** It is not in the inventory yet, and gets our labels first. */
  enlists?: boolean;
  /** It changes nothing that a person would look for in a preview. */
  quiet?: boolean;
}

export interface PlanOptions {
  /** The key of the checksums. */
  key: string;
  now: number;
  adopt: boolean;
  adoptSelector?: string;
  /** Says which of the objects that are not ours may be adopted, patched or shown. */
  confinement?: Confinement;
  resetDrift: boolean;
  prune: boolean;
  /** Every manifest could be read, so what is not among them has really left them. */
  complete: boolean;
  /** Manifests that are already refused. They are planned only to find their other blockers. */
  refused: Refused[];
  /** The revision's test hooks, as Kind/name. What their last run has left stays until the next. */
  tests?: ReadonlySet<string>;
  /** How Jobs are known to have ended, by UID. */
  finishedJobs: ReadonlyMap<string, JobEnd>;
  /** Whether the environment that an object's labels name still holds it. */
  isHeldByOther(live: KubeObject): Promise<boolean>;
}

/** What the decisions of one plan share. They add to its findings. */
export interface Planning extends Findings {
  cluster: Cluster;
  stack: Stack;
  options: PlanOptions;
  desired: Desired[];
  /** The live objects, by `keyOf`. */
  live: ReadonlyMap<string, KubeObject>;
  /** Namespaces that this plan creates. */
  newNamespaces: ReadonlySet<string>;
  /** The keys of the objects that `adoptSelector` takes over. */
  members: ReadonlySet<string>;
  isAutoscaled(live: KubeObject): Promise<boolean>;
}
