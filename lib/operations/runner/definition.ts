import type { Context } from "@/lib/operations/context";
import type { Status } from "@/lib/model/environment";
import type { Operation, Outcome, Step } from "@/lib/model/operation";
import type { Plan } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import type { Result } from "@/lib/model/request";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Journal } from "./journal";
import type { RevisionStager } from "./speculation";
import type { Started } from "./started";

/** What an operation supplies. The runner does the rest. */
export interface OperationDefinition {
  environment: string;
  /** An operation that waits for an image, or a test, gives way to this one. */
  preempts?: boolean;
  /** Its plan writes only through `stage`, so it may begin while the Lease is being taken. */
  speculates?: boolean;
  /** For an operation that is kept in no record: the name of its Lease, and what stores its outcome. */
  recordless?: { lease: string; save(context: Context, operation: Operation): Promise<void> };
  /** Changes nothing, and throws a refusal. If there is nothing to do, it gives the operation that has done it. */
  plan(context: Context, journal: Journal, stage?: RevisionStager): Promise<Planned | Started>;
}

export interface Planned {
  plan: Plan;
  details: Pick<Operation, "type" | "consents" | "revision" | "reason">;
  firstStep: Pick<Step, "name" | "detail">;
  /** Stores the intent, usually with `storeIntent`. From then on the operation is accepted. */
  intend(locked: Context, operation: Operation): Promise<Pick<Result, "revision" | "url">>;
  /** Does the writes. Its requests end if the operation is cancelled or loses the Lease. */
  act(acting: Context): Promise<Acted>;
  /** Runs beside `act`. The Lease waits for it, and the outcome does not. If it fails, the next operation does it. */
  tidy?(locked: Context): Promise<void>;
  /** Waits for the cluster to carry the writes out. It runs without the Lease. */
  follow?: { detail: string; run(context: Context, operation: Operation): Promise<Followed> };
}

export interface Acted {
  problems: Problem[];
  warnings?: Problem[];
  /** Set if the writes leave nothing to wait for. */
  outcome?: "ready" | "sleeping" | "passed";
  /** Set if the writes went on to a later revision than the intent's. */
  revision?: number;
  /** What the record is to say of the writes. */
  change?(record: EnvironmentRecord): EnvironmentRecord;
}

export interface Followed {
  outcome: Outcome;
  status: Status;
  /** The last words of the `follow` step. */
  detail: string;
  problems: Problem[];
  warnings?: Problem[];
}

/** The plan of an operation that changes no manifest. */
export function emptyPlan({ name: environment, namespace, project, branch, commit }: EnvironmentRecord): Plan {
  return {
    environment,
    namespace,
    project,
    branch,
    commit,
    previousCommit: commit,
    launch: false,
    digest: "",
    summary: [],
    changes: [],
    warnings: [],
    blockers: [],
  };
}
