import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "@/lib/kube/cluster";
import type { OffshootError } from "@/lib/model/error";
import type { Connection } from "@/lib/model/stream";
import { heartbeat } from "./heartbeat";

/** What may say that a cluster cannot be read, the most telling first. */
const witnesses = ["start", "records", "heartbeat"] as const;
type Witness = (typeof witnesses)[number];

/** Whether an index can read its cluster, and why not. */
export class ConnectionState {
  error: OffshootError | undefined;
  current: Connection = { connected: true };
  private readonly errors = new Map<Witness, OffshootError | undefined>();

  /** `reported` is called after each report, and told whether `current` has changed. */
  constructor(private readonly reported: (changed: boolean) => void) {}

  report(witness: Witness, error: OffshootError | undefined): void {
    this.errors.set(witness, error);
    const first = witnesses.map((each) => this.errors.get(each)).find(Boolean);
    const before = this.current;
    this.error = first;
    this.current = first ? { connected: false, message: first.message, fix: first.fix } : { connected: true };
    this.reported(!isDeepStrictEqual(before, this.current));
  }

  /** Runs the heartbeat until the cluster's signal aborts. It is quicker while somebody is looking, and in an outage. */
  monitor(cluster: Cluster, isWatched: () => boolean): void {
    const isAlert = (): boolean => this.error !== undefined || isWatched();
    void heartbeat(cluster, isAlert, (error) => {
      if (error?.message !== this.errors.get("heartbeat")?.message) this.report("heartbeat", error);
    });
  }
}
