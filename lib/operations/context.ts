import type { Cluster } from "@/lib/kube/cluster";
import type { LiveIndex } from "@/lib/live/live-index";
import type { Actor, Clock, Progress } from "@/lib/model/service";
import type { Projects } from "@/lib/config/projects";
import type { Store } from "@/lib/store/store";
import type { Guard } from "./runner/guard";

/** A process's shared objects. */
export interface Installation {
  cluster: Cluster;
  store: Store;
  projects: Projects;
  clock: Clock;
  /** A server's index of all environments. A command line has none, and watches what it needs. */
  index?: LiveIndex;
  /** Requests come over HTTP, so a deploy obeys its project and cannot widen what is allowed. */
  served: boolean;
}

/** What every use case takes. Its `cluster` and `store` stop when `signal` aborts. */
export interface Context extends Installation {
  actor: Actor;
  signal: AbortSignal;
  report(progress: Progress): void;
  /** Set by what runs unattended or in bulk. */
  guard?: Guard;
  /** Throws unless the actor may do what the operation is about to. It is asked under the Lease. */
  permit?(locked: Context): Promise<void>;
}

export function contextFor(
  installation: Installation,
  actor: Actor,
  signal: AbortSignal,
  report: (progress: Progress) => void = () => undefined,
): Context {
  const { cluster, store } = installation;
  return { ...installation, cluster: cluster.until(signal), store: store.until(signal), actor, signal, report };
}
