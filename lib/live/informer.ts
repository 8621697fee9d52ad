import type { Cluster, ListOptions } from "@/lib/kube/cluster";
import type { KubeObject, ObjectType } from "@/lib/kube/object";
import { watch } from "@/lib/kube/watch";
import { toOffshootError, type OffshootError } from "@/lib/model/error";

/** `behind`: not listed yet, or broken a moment ago. `unreadable`: waiting for it would be in vain. */
type InformerState = "behind" | "live" | "unreadable";

interface Sink<T> {
  /** Stores a new or changed object, and returns what `remove` will be given for it. */
  put(object: KubeObject, previous: T | undefined): T | undefined;
  /** `last` is the final state, unless the watch missed the deletion. */
  remove(kept: T, last?: KubeObject): void;
  /** Called when the informer's state or error changes. */
  changed(): void;
}

/** An API server that is starting refuses everything for a moment, even with 403. */
const GRACE_MS = 10_000;

/** One watch, the objects that it has delivered, and whether they are current. */
export class Informer<T> {
  state: InformerState = "behind";
  error: OffshootError | undefined;
  /** The first list has finished. */
  listed = false;
  private failingSince: number | undefined;
  private readonly kept = new Map<string, T>();
  private readonly stopper = new AbortController();

  constructor(
    cluster: Cluster,
    type: ObjectType,
    options: ListOptions,
    private readonly sink: Sink<T>,
  ) {
    void watch(cluster.until(this.stopper.signal), type, options, {
      set: (object) => this.put(object),
      delete: (object) => this.remove(object.metadata.uid ?? "", object),
      listed: (uids) => {
        for (const uid of this.kept.keys()) if (!uids.has(uid)) this.remove(uid);
        this.listed = true;
        this.report(undefined);
      },
      health: (error) => this.report(error === undefined ? undefined : toOffshootError(error)),
    });
  }

  /** Restarts the grace period after an outage of the whole cluster, which is no fault of this watch. */
  forgive(): void {
    if (this.failingSince === undefined || !(this.listed || this.error?.class === "unavailable")) return;
    this.failingSince = Date.now();
    this.state = "behind";
  }

  /** For an object that the sink has dropped by itself. */
  forget(uid: string): void {
    this.kept.delete(uid);
  }

  /** Ends the watch and leaves the sink with what it has. */
  stop(): void {
    this.stopper.abort();
  }

  /** Ends the watch and takes back all that it delivered. */
  withdraw(): void {
    for (const uid of this.kept.keys()) this.remove(uid);
    this.stop();
  }

  private put(object: KubeObject): void {
    if (this.stopper.signal.aborted) return;
    const uid = object.metadata.uid ?? "";
    const kept = this.sink.put(object, this.kept.get(uid));
    if (kept !== undefined) this.kept.set(uid, kept);
  }

  private remove(uid: string, last?: KubeObject): void {
    const kept = this.kept.get(uid);
    if (kept === undefined || this.stopper.signal.aborted) return;
    this.kept.delete(uid);
    this.sink.remove(kept, last);
  }

  private report(error: OffshootError | undefined): void {
    if (this.stopper.signal.aborted) return;
    this.failingSince = error && (this.failingSince ?? Date.now());
    const mayPass = this.listed || error?.class === "unavailable";
    const inGrace = mayPass && Date.now() - (this.failingSince ?? 0) < GRACE_MS;
    const state = !error ? "live" : inGrace ? "behind" : "unreadable";
    if (state === this.state && error?.message === this.error?.message) return;
    this.state = state;
    this.error = error;
    this.sink.changed();
  }
}
