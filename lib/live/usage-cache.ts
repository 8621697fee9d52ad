import type { Cluster } from "@/lib/kube/cluster";
import type { KubeObject } from "@/lib/kube/object";
import type { Store } from "@/lib/store/store";
import { usageDateOf } from "@/lib/store/usage";
import { Informer } from "./informer";
import type { LiveIndex } from "./live-index";
import { Waiters } from "./waiters";

const byLiveIndex = new WeakMap<LiveIndex, UsageCache>();

export function usageCacheOf(index: LiveIndex | undefined): UsageCache | undefined {
  return index && byLiveIndex.get(index);
}

/** A cluster's daily totals, compressed as they are stored, so that a server's report waits for no cluster. */
export class UsageCache {
  private readonly byUid = new Map<string, KubeObject>();
  private readonly waiters = new Waiters();
  private readonly informer: Informer<string>;

  /** It is kept current until the cluster's signal aborts. */
  constructor(cluster: Cluster, { usage }: Store, index: LiveIndex) {
    byLiveIndex.set(index, this);
    this.informer = new Informer(cluster, usage.type, usage.scope(), {
      put: (object) => {
        const { uid = "" } = object.metadata;
        if (usageDateOf(object)) this.byUid.set(uid, object);
        return uid;
      },
      remove: (uid) => this.byUid.delete(uid),
      changed: () => this.waiters.check(),
    });
  }

  objects(): KubeObject[] {
    return [...this.byUid.values()];
  }

  /** Whether it has been complete at least once, after waiting this long at most. */
  async isListed(signal: AbortSignal, limitMs: number): Promise<boolean> {
    const { informer } = this;
    await this.waiters.until(() => informer.listed || informer.error !== undefined, signal, limitMs);
    return informer.listed;
  }
}
