import { z } from "zod";
import type { Cleaning } from "./cleanup";
import type { EnvironmentDetail, EnvironmentList, EnvironmentState, ListQuery } from "./environment";
import type { ExpiryService } from "./expiry-service";
import type { Inbox, Pipeline } from "./forge";
import type { CompareQuery, Comparison, Drift, History } from "./history";
import type { Operation, Step } from "./operation";
import type { ObjectRef, Plan } from "./plan";
import { ProjectInfo, type BranchList } from "./project";
import type { Command, DeployRequest, Result, Wait } from "./request";
import { Rights } from "./rights";
import type { SetupService } from "./setup";
import type { Visit } from "./sleep";
import { Connection, type LogLine, type LogQuery, type StreamEvent } from "./stream";
import type { TokenService } from "./token";

export interface Actor {
  /** What records and history show. */
  name: string;
  /** What ownership is compared by. One who has none is known only by a forge's user name. */
  id?: string;
  /** Absent for a server itself, and for a command line, which only its kubeconfig limits. */
  rights?: Rights;
  /** It is an API token. */
  machine?: boolean;
  /** A server acts by itself, on a delivery or a timer. */
  unattended?: boolean;
}

/** Who acts when nobody asked. */
export const UNATTENDED: Actor = { name: "offshoot", unattended: true };

export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
}

/** The time now, as it is stored and sent. */
export function timestamp(clock: Clock): string {
  return new Date(clock.now()).toISOString();
}

export const Overview = z.object({
  actor: z.string(),
  rights: Rights,
  /** The kubeconfig context. */
  cluster: z.string(),
  /** The cluster is the sandbox, whose pods are simulated. */
  simulated: z.boolean(),
  connection: Connection,
  projects: z.array(ProjectInfo),
  /** The last edit of offshoot.yaml is not in use. */
  editRefused: z.boolean().optional(),
});
export type Overview = z.infer<typeof Overview>;

export const LiveObject = z.object({ yaml: z.string() });
export type LiveObject = z.infer<typeof LiveObject>;

export type Progress =
  // Without a holder, it waits for its turn on a busy server.
  | { type: "queued"; holder?: string }
  | { type: "plan"; plan: Plan }
  | { type: "step"; step: Step }
  | { type: "rollout"; state: EnvironmentState };

export interface RunOptions {
  wait: Wait;
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}

/**
 * Everything that a caller can ask of Offshoot. One implementation works straight on the cluster, and one through
 * HTTP. `start` and `run` throw only when they refuse, and then nothing was changed: the codes `blocked`,
 * `consent-needed` and `stale-plan` come with the plan. A failure after the first write is in the result.
 */
export interface Offshoot extends Cleaning, ExpiryService, SetupService, TokenService {
  overview(): Promise<Overview>;
  branches(project: string, search?: string): Promise<BranchList>;
  /** `none` too when the project has no forge that can be asked. */
  pipeline(project: string, of: { branch: string; commit: string }): Promise<Pipeline>;
  inbox(): Promise<Inbox>;
  list(query: ListQuery): Promise<EnvironmentList>;
  status(name: string): Promise<EnvironmentDetail>;

  /** Faults of the manifests come back as the plan's blockers. */
  plan(request: DeployRequest, signal?: AbortSignal): Promise<Plan>;
  planTeardown(name: string): Promise<Plan>;
  /** Returns once the operation is recorded. It goes on without the caller. */
  start(command: Command): Promise<Operation>;
  run(command: Command, options: RunOptions): Promise<Result>;
  operation(id: string): Promise<Operation>;
  /** Somebody has opened its link: renews the expiry, and counts as use. It does not wake. */
  visit(name: string): Promise<Visit>;

  history(name: string): Promise<History>;
  compare(query: CompareQuery): Promise<Comparison>;
  drift(name: string): Promise<Drift>;

  /** One of the environment's objects or pods, as the cluster has it, with secrets hidden. */
  object(name: string, ref: ObjectRef): Promise<LiveObject>;
  restart(name: string, workload: ObjectRef): Promise<void>;
  logs(name: string, query: LogQuery, signal: AbortSignal): AsyncIterable<LogLine[]>;
  events(environment: string | undefined, signal: AbortSignal): AsyncIterable<StreamEvent>;
}
