/** Handles one key. It may give the milliseconds after which to be called with that key again. */
export type Reconcile<Key> = (key: Key) => Promise<number | undefined>;

export interface WorkQueueOptions<Key> {
  /** Drops all that waits. Work that has begun goes on. */
  signal?: AbortSignal;
  /** How many keys are handled at once. The default is one. */
  workers?: number;
  /** Work that takes longer is waiting for something, and goes on without keeping its worker. */
  slowMs?: number;
  /** Groups take turns for the next free worker, so that one group's many keys do not hold up another's one. */
  groupOf?(key: Key): string;
  /** A key that has failed is tried again after this long, which doubles with each failure in a row. */
  backoff?: { firstMs: number; longestMs: number };
  onError?(error: unknown, key: Key): void;
}

const BACKOFF = { firstMs: 2000, longestMs: 60_000 };
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * A queue of keys, like client-go's. A key is handled by one worker at a time, once for all the times that it was added
 * while it waited, and once more if it was added while it was being handled.
 */
export class WorkQueue<Key = string> {
  /** By group. The group whose turn is next comes first. */
  private readonly ready = new Map<string, Set<Key>>();
  private readonly delayed = new Map<Key, { at: number; timer: ReturnType<typeof setTimeout> }>();
  private readonly active = new Set<Key>();
  /** The active keys that were added again. */
  private readonly dirty = new Set<Key>();
  private readonly failures = new Map<Key, number>();
  private busyWorkers = 0;

  constructor(
    private readonly reconcile: Reconcile<Key>,
    private readonly options: WorkQueueOptions<Key> = {},
  ) {
    options.signal?.addEventListener("abort", () => this.clear());
  }

  /** Whether a key that is added now has to wait for a worker. */
  get saturated(): boolean {
    return this.busyWorkers >= (this.options.workers ?? 1);
  }

  /** Whether the key is delayed, is waiting for a worker or is being handled. */
  has(key: Key): boolean {
    return this.active.has(key) || this.delayed.has(key) || this.isReady(key);
  }

  /** Of several delays for one key, the one that ends first counts. `Infinity` is never. */
  add(key: Key, delayMs: number = 0): void {
    if (this.options.signal?.aborted || this.isReady(key) || this.dirty.has(key)) return;
    const at = performance.now() + delayMs;
    if (delayMs > 0 && at >= (this.delayed.get(key)?.at ?? Infinity)) return;
    this.undelay(key);
    if (delayMs > 0) {
      const timer = setTimeout(() => this.add(key), Math.min(delayMs, LONGEST_TIMER_MS));
      this.delayed.set(key, { at, timer });
    } else if (this.active.has(key)) {
      this.dirty.add(key);
    } else {
      const group = this.groupOf(key);
      this.ready.set(group, (this.ready.get(group) ?? new Set<Key>()).add(key));
      this.dispatch();
    }
  }

  /** Takes a key out of the queue. If it is being handled, that goes on. */
  forget(key: Key): void {
    const group = this.groupOf(key);
    if (this.ready.get(group)?.delete(key) && this.ready.get(group)?.size === 0) this.ready.delete(group);
    this.undelay(key);
    this.dirty.delete(key);
    this.failures.delete(key);
  }

  /** Takes out the keys that are delayed or waiting for a worker, and gives them. */
  clear(): Key[] {
    const keys = [...this.delayed.keys(), ...[...this.ready.values()].flatMap((group) => [...group])];
    for (const key of keys) this.forget(key);
    return keys;
  }

  private groupOf(key: Key): string {
    return this.options.groupOf?.(key) ?? "";
  }

  private isReady(key: Key): boolean {
    return this.ready.get(this.groupOf(key))?.has(key) ?? false;
  }

  private undelay(key: Key): void {
    clearTimeout(this.delayed.get(key)?.timer);
    this.delayed.delete(key);
  }

  private dispatch(): void {
    const [next] = this.ready;
    if (!next || this.saturated) return;
    const [group, keys] = next;
    const key = keys.values().next().value as Key;
    keys.delete(key);
    this.ready.delete(group);
    if (keys.size > 0) this.ready.set(group, keys);
    void this.handle(key);
  }

  private async handle(key: Key): Promise<void> {
    const { signal, slowMs, backoff = BACKOFF, onError } = this.options;
    let hasWorker = true;
    const freeWorker = (): void => {
      if (hasWorker) this.busyWorkers--;
      hasWorker = false;
      this.dispatch();
    };
    this.busyWorkers++;
    this.active.add(key);
    const slow = slowMs === undefined ? undefined : setTimeout(freeWorker, slowMs);
    // `add` never calls back into its caller, and the work covers all that was added before it starts.
    await Promise.resolve();
    this.dirty.delete(key);
    let againMs: number | undefined;
    try {
      againMs = await this.reconcile(key);
      this.failures.delete(key);
    } catch (error) {
      const failures = this.failures.get(key) ?? 0;
      this.failures.set(key, failures + 1);
      againMs = Math.min(backoff.firstMs * 2 ** failures, backoff.longestMs);
      if (!signal?.aborted) onError?.(error, key);
    }
    clearTimeout(slow);
    this.active.delete(key);
    if (this.dirty.delete(key)) this.add(key);
    else if (againMs !== undefined) this.add(key, Math.max(againMs, 1));
    freeWorker();
  }
}

/** Runs `work` now, and again after the milliseconds that it gives or after a failure, until the signal aborts. */
export function repeat(work: () => Promise<number>, options: WorkQueueOptions<string>): void {
  new WorkQueue(work, options).add("");
}
