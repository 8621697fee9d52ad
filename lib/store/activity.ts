import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import type { KubeObject } from "@/lib/kube/object";
import type { ActivityEntry } from "@/lib/model/activity";
import {
  ACTIVITY_LABELS,
  archiveRecent,
  CONFIG_MAP,
  linesOf,
  listActivityConfigMaps,
  RECENT,
  type Bounds,
} from "./activity-archive";
import { decodeEntries, encodeEntry, latestEntries, type Lines } from "./activity-entry";

/** An operation takes two lines, so this keeps at least the last 10,000 entries. */
const BOUNDS: Bounds = { lines: 100, archives: 200 };
const BATCH = 50;
/** While the cluster cannot be written to, the oldest lines beyond this many are dropped. */
const MOST_WAITING = 2000;
const RETRY_MS = 5000;
/** Lines are batched for this long, which also keeps their write from delaying the operation that they are about. */
const BATCH_DELAY_MS = 250;

interface Listener {
  added?(entry: ActivityEntry): void;
  failed?(error: unknown): void;
}

/** One process's activity log. Writers add keys to one ConfigMap by merge patch, so they never conflict. */
export class ActivityLog {
  private readonly waiting = new Map<string, string>();
  private readonly listeners = new Set<Listener>();
  private decoded = new Map<string, ActivityEntry[]>();
  private writing: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly namespace: string,
    private readonly bounds: Bounds = BOUNDS,
  ) {}

  /** Returns at once and never throws, since a failure to store an entry must not fail what it records. */
  add(entry: ActivityEntry): void {
    this.waiting.set(...encodeEntry(entry));
    for (const key of this.waiting.keys()) {
      if (this.waiting.size <= MOST_WAITING) break;
      this.waiting.delete(key);
    }
    for (const listener of this.listeners) listener.added?.(entry);
    this.timer ??= setTimeout(() => void this.flush(), BATCH_DELAY_MS);
  }

  listen(listener: Listener): void {
    this.listeners.add(listener);
  }

  /** Resolves when all that was added is stored, or a write has failed. Never rejects. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.waiting.size > 0) this.writing ??= this.drain();
    return this.writing ?? Promise.resolve();
  }

  /** All that is kept, the newest first, with what this process has just added. */
  async read(cluster: Cluster): Promise<ActivityEntry[]> {
    await this.flush();
    const decoded = new Map<string, ActivityEntry[]>();
    for (const stored of await listActivityConfigMaps(cluster, this.namespace)) {
      const version = `${stored.metadata.uid} ${stored.metadata.resourceVersion}`;
      decoded.set(version, this.decoded.get(version) ?? decodeEntries(linesOf(stored)));
    }
    this.decoded = decoded;
    return latestEntries([...decoded.values()].flat());
  }

  private async drain(): Promise<void> {
    try {
      do {
        const batch = [...this.waiting].slice(0, BATCH);
        const recent = await this.append(Object.fromEntries(batch));
        for (const [key] of batch) this.waiting.delete(key);
        if (Object.keys(linesOf(recent)).length >= this.bounds.lines) {
          await archiveRecent(this.cluster.briefly(), this.namespace, this.bounds);
        }
      } while (this.waiting.size > 0);
    } catch (error) {
      for (const listener of this.listeners) listener.failed?.(error);
      this.timer ??= setTimeout(() => void this.flush(), RETRY_MS).unref();
    } finally {
      this.writing = undefined;
    }
  }

  private async append(data: Lines): Promise<KubeObject> {
    const cluster = this.cluster.briefly();
    const place = { namespace: this.namespace, name: RECENT };
    const patch = (): Promise<KubeObject> => cluster.patch({ ...CONFIG_MAP, ...place }, "merge", { data });
    const first = { ...CONFIG_MAP, metadata: { ...place, labels: ACTIVITY_LABELS }, data };
    return (await patch().catch(unless(404))) ?? (await cluster.create(first).catch(unless(409))) ?? patch();
  }
}
