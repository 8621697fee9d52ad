import type { Cluster } from "@/lib/kube/cluster";
import type { FleetList } from "@/lib/live/fleet-list";
import type { LiveIndex } from "@/lib/live/live-index";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import type { Prices } from "@/lib/model/money";
import type { Preconditions } from "@/lib/model/preconditions";
import type { Problem } from "@/lib/model/problem";
import type { Actor, Clock, Progress } from "@/lib/model/service";
import type { Projects } from "@/lib/config/projects";
import type { Store } from "@/lib/store/store";
import type { Guard } from "./runner/guard";
import type { Started } from "./runner/started";

/** What every operation of a server goes through. */
export interface Supervisor {
  /** Calls `start` when it is the caller's turn, with a context that lasts as long as the server. */
  admit(caller: Context, start: (context: Context) => Promise<Started>): Promise<Started>;
}

/** The installations of one process, one for each cluster. */
export interface Fleet {
  /** First comes the one that keeps tokens, sessions and the activity. */
  all(): Installation[];
  /** A server's list over all of them. */
  list?: FleetList;
  /** In a server, calls `start` for each cluster once it is loaded, also later. `signal` aborts when it leaves the file. */
  each?(start: (member: Watched, signal: AbortSignal) => void, until: AbortSignal): void;
}

/** A process's shared objects for one cluster. */
export interface Installation {
  /** In offshoot.yaml. Absent is `default`. */
  clusterName?: string;
  /** Absent if this is the only one. */
  fleet?: Fleet;
  cluster: Cluster;
  store: Store;
  projects: Projects;
  clock: Clock;
  /** A server's index of all environments. A command line has none, and watches what it needs. */
  index?: LiveIndex;
  supervisor?: Supervisor;
  /** Requests come over HTTP, so a deploy obeys its project and cannot widen what is allowed. */
  served: boolean;
}

/** A server's installation. */
export type Watched = Installation & { index: LiveIndex };

/** What every operation and query takes. Its `cluster` and `store` stop when `signal` aborts. */
export interface Context extends Installation {
  actor: Actor;
  signal: AbortSignal;
  report(progress: Progress): void;
  /** Set by what runs unattended or in bulk. */
  guard?: Guard;
  /** What the caller saw of the environment, if its request says so. */
  preconditions?: Preconditions;
  /** Throws unless the actor may do what the operation is about to. It is asked under the Lease. */
  permit?(locked: Context): Promise<void>;
  /** Stands for the request and its idempotency key together, if it has one. */
  requestId?: string;
  /** Set during an act. It is told the causes while the act waits for an image, and nothing once that is over. */
  waitFor?(causes?: Problem[]): Promise<void>;
}

/** The prices that hold in an installation's cluster. */
export function pricesOf({ projects: { settings }, clusterName = DEFAULT_CLUSTER }: Installation): Prices | undefined {
  return settings.clusters[clusterName]?.prices ?? settings.prices;
}

export function contextFor(
  installation: Installation,
  actor: Actor,
  signal: AbortSignal,
  report: (progress: Progress) => void = () => undefined,
): Context {
  const { cluster } = installation;
  const store = actor.unattended ? installation.store.unattended() : installation.store;
  return { ...installation, cluster: cluster.until(signal), store: store.until(signal), actor, signal, report };
}
