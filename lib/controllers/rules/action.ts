import type { Status } from "@/lib/model/environment";
import type { Ending } from "@/lib/model/expiry";
import type { SleepCause } from "@/lib/model/sleep";
import type { ExpiryConfig } from "@/lib/config/expiry";
import type { BranchNote } from "@/lib/store/branch-note";
import type { RecordHead } from "@/lib/store/record";

/** An environment's record, and what the caller knows of its live state. */
export interface Observed {
  head: RecordHead;
  status?: Status;
  /** Its newest operation says that it is writing, and nobody holds its Lease. */
  interrupted?: boolean;
  /** Its workloads are ready, and its checks have yet to pass. */
  awaitsChecks?: boolean;
}

/** A project's sleep rules, with the last times at which its schedule said to sleep and to wake. */
export interface Timetable {
  after?: string;
  sleptAt: number;
  wokeAt: number;
}

/** A part that is left out calls for no action. */
export interface Rules {
  expiry?: ExpiryConfig;
  timetable?: Timetable;
  /** The caller is a running server, which resumes and closes the operations of dead processes. */
  supervising?: boolean;
}

export type BranchAction =
  | {
      type: "deploy";
      commit: string;
      launch: boolean;
      redeploy?: boolean;
      /** With components: the repository of `commit`, and by component all the commits to take. */
      repository?: string;
      commits?: Record<string, string>;
      /** None of them is on the environment's own branch. */
      background?: boolean;
    }
  | { type: "teardown"; reason: string }
  | { type: "wait"; pending: BranchNote["pending"][string] }
  | { type: "none"; why: string };

export type LifetimeAction =
  /** `passedBrake` is set if an earlier try got through the brake. */
  | { type: "expire"; passedBrake: boolean }
  | { type: "sleep"; cause?: SleepCause; reason?: string }
  | { type: "wake"; reason?: string };

export type AutomaticAction = (
  | BranchAction
  | LifetimeAction
  | { type: "warn"; ending: Ending }
  | { type: "resume" | "restore" | "settle" | "forget" | "check" | "test" }
  | { type: "close"; outcome: "ready" | "failed" }
) & {
  /** When it falls due, in milliseconds since the epoch. `Infinity` is never. */
  at: number;
  /** A server waits this long before it acts, and between repeats, since the need may pass by itself. */
  delayMs?: number;
};

/** One reason to act. It gives the action even if that is due only later. */
export type Rule = (observed: Observed, rules: Rules, now: number) => AutomaticAction | undefined;
