import type { KubeObject } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";
import type { ObjectRef } from "@/lib/model/plan";

/** What a rule can ask of the live cluster. */
export type LookupRequest =
  | { type: "object"; ref: ObjectRef }
  /** The names of a Secret's or ConfigMap's keys, never their values. */
  | { type: "keys"; ref: ObjectRef }
  /** Whether the cluster would now take a pod of this workload. */
  | { type: "admission"; ref: ObjectRef }
  /** Whether a custom kind has a status for a controller to write. */
  | { type: "definition"; ref: ObjectRef }
  /** Whether a workload is at zero replicas, and no autoscaler or other controller put it there. */
  | { type: "scaling"; ref: ObjectRef }
  /** The fields of an object that somebody has set by hand. */
  | { type: "edits"; ref: ObjectRef }
  | { type: "events"; namespace: string; uid: string }
  /** `run` tells one run of the container from the next. `otherwise` is the answer if its log is gone. */
  | {
      type: "log";
      namespace: string;
      pod: string;
      container: string;
      previous: boolean;
      run: string;
      otherwise: string[];
    };

export type Lookup = LookupRequest & { key: string };

export type LookupResult =
  /** Trimmed, and null if there is none. */
  | { type: "object"; object: KubeObject | null }
  | { type: "keys"; keys: string[] | null }
  /** `terminating`: pods in the namespace are about to give back their share of a quota. */
  | { type: "admission"; refusal: string | null; terminating: boolean }
  | { type: "definition"; hasStatus: boolean }
  | { type: "scaling"; stoppedByHand: boolean }
  | { type: "edits"; edits: { path: Path; manager: string }[] }
  | { type: "events"; events: KubeObject[] }
  | { type: "log"; lines: string[]; run: string }
  /** The lookup was forbidden or failed. Rules then go by the evidence alone. */
  | { type: "unknown"; reason: string };

/** `at` is when the lookup began. */
export type Fact = LookupResult & { at: number };
