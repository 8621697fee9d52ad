import type { Operation } from "./operation";
import type { Command, Result, Wait } from "./request";
import type { Rights } from "./rights";
import type { RouteMethod } from "./route";
import type { MethodRoutes } from "./routes";
import type { RunEvent } from "./run-event";

export interface Actor {
  /** What records and history show. */
  name: string;
  /** What ownership is compared by. One who has none is known only by a forge's user name. */
  id?: string;
  /** Absent for a server itself, and for a command line, which only its kubeconfig limits. */
  rights?: Rights;
  /** It is an API token. */
  machine?: boolean;
  /** It is a person in a browser. A login that they confirm gets this session. */
  session?: { realm: string; until: number; content: Record<string, unknown> };
  /** The id of the command-line login that it came with. */
  login?: string;
  /** A server acts by itself, on a delivery or a timer. */
  unattended?: boolean;
  /** Sent with this request. Requests of one actor that are alike and have the same key count as one. */
  idempotencyKey?: string;
}

/** The actor of what a server does by itself. */
export const UNATTENDED: Actor = { name: "offshoot", unattended: true };

export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
}

/** The time now, as it is stored and sent. */
export function timestamp(clock: Clock): string {
  return new Date(clock.now()).toISOString();
}

/** A `queued` without a holder waits for its turn on a busy server. */
export type Progress = Extract<RunEvent, { type: "queued" | "plan" | "step" | "rollout" | "log" }>;

export interface RunOptions {
  wait: Wait;
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}

export type RouteMethods = { [Id in keyof MethodRoutes]: RouteMethod<MethodRoutes[Id]> };

/**
 * Everything that a caller can ask of Offshoot: a method for each row of `methodRoutes`, and the operations. One
 * implementation works straight on the cluster, and one through HTTP. `start` and `run` throw only when they refuse,
 * and then nothing was changed: the codes `blocked`, `consent-needed` and `stale-plan` come with the plan. A failure
 * after the first write is in the result.
 */
export interface Offshoot extends RouteMethods {
  /** Returns once the operation is recorded. It goes on without the caller. */
  start(command: Command): Promise<Operation>;
  run(command: Command, options: RunOptions): Promise<Result>;
}
