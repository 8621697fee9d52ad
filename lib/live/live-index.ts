import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import type { Cluster } from "@/lib/kube/cluster";
import type { Environment, EnvironmentList, EnvironmentState, ListQuery } from "@/lib/model/environment";
import { problemsOf, type OffshootError } from "@/lib/model/error";
import type { Clock } from "@/lib/model/service";
import type { Connection, StreamEvent } from "@/lib/model/stream";
import { mapInSlices } from "@/lib/model/time-slice";
import { WorkQueue } from "@/lib/model/work-queue";
import type { RecordHead } from "@/lib/store/record";
import type { Store } from "@/lib/store/store";
import { Streams, Subscribers } from "./streams";
import { ConnectionState } from "./connection";
import { IndexEntry } from "./entry";
import type { Informer } from "./informer";
import { watchRecords, type Stored, openSources, type Sources } from "./sources";
import { OutsideFacts, type OutsideSources } from "./outside-facts";
import { Rows } from "./rows";
import { removedState, rowOf, stateOf, unreadableState } from "./status";
import { Waiters } from "./waiters";

export interface IndexOptions extends OutsideSources {
  cluster: Cluster;
  store: Store;
  clock: Clock;
  /** Watches one environment, with no need of rights beyond its namespaces. */
  only?: { name: string };
  /** Leaves out the records that a caller has no use for. */
  include?(head: RecordHead): boolean;
  /** This process finishes the operations that a server was cut off from, so they have not failed. */
  resumes?: boolean;
}

/** What the index knows of one environment whose record it can read. */
export type View = Readonly<
  Pick<IndexEntry, "head" | "assessment" | "objects" | "hasObjects" | "podsError" | "requested" | "interrupted">
>;

export interface IndexObserver {
  /** A row of a loaded index has changed, or has left as `deleted`. */
  row?(row: Environment): void;
  /** The index has loaded, or its connection has changed. */
  connection?(): void;
}

interface Known {
  version: string;
  entry?: IndexEntry;
  /** Stands in when the record cannot be read or judged. */
  fixed?: EnvironmentState;
}

/** A rollout changes several objects within a few milliseconds, and one computation of its status covers them all. */
const COALESCE_MS = 30;
/** Requests are answered between slices of this length, however many environments have changed. */
const SLICE_MS = 20;
/** The key of all the states that are out of date, which share a timer. No environment has this name. */
const ALL_DIRTY = "(dirty)";
const OUTSIDE_CHECK_MS = 2000;
/** How long a snapshot waits for its timeline, so that a page does not lose it for a moment. */
const SNAPSHOT_MS = 1000;

/** Every environment's state, in memory and kept current by watches. Reading it sends nothing to the cluster. */
export class LiveIndex {
  /** The index has been complete at least once. */
  loaded = false;
  private readonly stopper = new AbortController();
  private readonly known = new Map<string, Known>();
  private readonly listeners = new Set<(name: string) => void>();
  private readonly rows = new Rows();
  private readonly waiters = new Waiters();
  private readonly queues = { watched: pLimit(16), background: pLimit(8) };
  private readonly subscribers: Subscribers;
  private readonly streams: Streams;
  /** The environments whose state is out of date. */
  private readonly dirty = new Set<string>();
  private readonly queue = new WorkQueue((name: string) => this.reconcile(name), { signal: this.stopper.signal });
  private readonly sources: Sources;
  private records: Informer<{ name: string }> | undefined;
  /** Environments whose state has never been computed. That waits until the first lists are complete. */
  private uncomputed: Set<string> | undefined;
  private readonly link = new ConnectionState((changed) => this.connectionReported(changed));
  private readonly observers = new Set<IndexObserver>();
  private outsideTimer: NodeJS.Timeout | undefined;
  private readonly outside: OutsideFacts;

  constructor(private readonly options: IndexOptions) {
    const changed = (name: string): void => void (this.known.has(name) && this.invalidate(name));
    this.sources = openSources(options, this.stopper.signal, changed);
    this.subscribers = new Subscribers(changed);
    this.streams = new Streams(options.clock);
    this.outside = new OutsideFacts(options);
  }

  /** Why the cluster cannot be read at the moment. */
  get error(): OffshootError | undefined {
    return this.link.error;
  }

  get connection(): Connection {
    return this.link.current;
  }

  /** How many records there are, tombstones included. */
  get size(): number {
    return this.known.size;
  }

  /** Says why the index cannot be started yet. */
  refuse(error: OffshootError | undefined): void {
    this.link.report("start", error);
  }

  /** Until the returned function is called. */
  observe(observer: IndexObserver): () => void {
    this.observers.add(observer);
    return () => this.observers.delete(observer);
  }

  start(): void {
    if (this.records) return;
    this.refuse(undefined);
    this.records = watchRecords(this.sources, this.options.only?.name, {
      put: (stored) => this.put(stored),
      remove: (name) => this.remove(name),
      changed: () => this.link.report("records", this.records?.error),
    });
    this.link.monitor(this.sources.cluster, () => this.options.only !== undefined || this.streams.topics().length > 0);
    if (this.options.remoteView) this.outsideTimer = setInterval(() => void this.checkOutside(), OUTSIDE_CHECK_MS);
  }

  /** Resolves when the index is loaded, or it is known that the cluster cannot be read. It never rejects. */
  async ready(): Promise<void> {
    await this.until(() => this.loaded || this.error !== undefined || this.stopper.signal.aborted);
  }

  stop(): void {
    this.stopper.abort();
    clearInterval(this.outsideTimer);
    this.dirty.clear();
    this.streams.close();
    this.observers.clear();
    for (const queue of Object.values(this.queues)) queue.clearQueue();
    this.waiters.check();
  }

  /** While the cluster is away this gives what was last known. It throws if nothing ever was. */
  list(query: ListQuery, sees?: (row: Environment) => boolean): EnvironmentList {
    this.recompute();
    const list = this.rows.list(query, sees);
    if (!this.loaded && this.error) throw this.error;
    return list;
  }

  /** Lists the row of an environment that has no record, until it is given as `deleted`. */
  show(environment: Environment): void {
    if (!this.rows.put(environment) || !this.loaded) return;
    this.streams.publish(undefined, { type: "row", environment });
    for (const observer of this.observers) observer.row?.(environment);
  }

  /** A tombstone has a state too. The timeline is there only while the environment is watched or not ready. */
  state(name: string, { timeline = true } = {}): EnvironmentState | undefined {
    const known = this.known.get(name);
    const state = known?.fixed ?? known?.entry?.state(timeline);
    return state && this.outside.addTo(state, known?.entry);
  }

  view(name: string): View | undefined {
    return this.known.get(name)?.entry;
  }

  /** The readable records, tombstones included. */
  heads(): RecordHead[] {
    const heads: RecordHead[] = [];
    for (const { entry } of this.known.values()) if (entry) heads.push(entry.head);
    return heads;
  }

  /** Whether nothing that is on its way could change an environment's state. */
  isSettled(name: string): boolean {
    const known = this.known.get(name);
    return !this.dirty.has(name) && (!known?.entry || known.fixed !== undefined || known.entry.settled);
  }

  /** Whether the index has this `resourceVersion` of a record, or a later one. */
  hasSeen(name: string, version: string): boolean {
    const seen = this.known.get(name)?.version;
    return seen !== undefined && (seen.length === version.length ? seen >= version : seen.length > version.length);
  }

  /** Waits for a condition on the index. Gives false if `limitMs` pass first, and rejects if `signal` aborts. */
  until(condition: () => boolean, signal?: AbortSignal, limitMs?: number): Promise<boolean> {
    return this.waiters.until(condition, signal, limitMs);
  }

  /** Calls back each time that an environment's state has been computed, until the returned function is called. */
  onChange(listener: (name: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Keeps an environment's timeline and evidence current, until the returned function is called. */
  watch(name: string): () => void {
    return this.subscribers.join(name);
  }

  /** A snapshot of the list or of one environment, then its changes. It ends if the reader stops reading. */
  async *subscribe(name: string | undefined, signal: AbortSignal): AsyncGenerator<StreamEvent> {
    const release = name === undefined ? () => undefined : this.watch(name);
    if (name !== undefined) await this.until(() => this.isSettled(name) || !!this.error, undefined, SNAPSHOT_MS);
    if (this.stopper.signal.aborted) return release();
    this.recompute();
    yield* this.streams.open(name, this.snapshot(name), signal, release);
  }

  private snapshot(name: string | undefined): StreamEvent {
    const { connection } = this;
    if (!this.loaded) return { type: "snapshot", connection };
    if (name === undefined) return { type: "snapshot", connection, items: this.rows.list({}).items };
    return { type: "snapshot", connection, state: this.state(name) ?? null };
  }

  private put({ name, version, head, unreadable }: Stored): void {
    if (head && this.options.include?.(head) === false) return this.remove(name);
    const before = this.known.get(name);
    if (before?.version === version) return;
    if (head) before?.entry?.update(head);
    else before?.entry?.close();
    this.known.set(name, {
      version,
      entry: head && (before?.entry ?? new IndexEntry(head, this.sources)),
      fixed: unreadable,
    });
    this.invalidate(name);
  }

  private remove(name: string): void {
    const last = this.state(name, { timeline: false });
    if (!last) return;
    this.known.get(name)?.entry?.close();
    this.known.delete(name);
    this.queue.forget(name);
    this.dirty.delete(name);
    this.uncomputed?.delete(name);
    this.publish(removedState(last));
    this.progress();
  }

  private invalidate(name: string): void {
    if (this.stopper.signal.aborted) return;
    this.dirty.add(name);
    this.queue.add(ALL_DIRTY, COALESCE_MS);
  }

  /** A key is a name whose state may have changed with time alone, or `ALL_DIRTY`. */
  private async reconcile(key: string): Promise<undefined> {
    if (key !== ALL_DIRTY) this.dirty.add(key);
    this.recompute();
    if (this.dirty.size > 0) this.queue.add(ALL_DIRTY);
    await nextTurn();
  }

  /** Computes the states that are out of date, for one slice of time. Those that somebody watches come first. */
  recompute(): void {
    if (this.dirty.size === 0) return;
    const end = performance.now() + SLICE_MS;
    const watched = this.subscribers.names().filter((name) => this.dirty.has(name));
    for (const name of watched) this.judge(name);
    // What is invalidated meanwhile joins the set at its end, and waits for the next slice.
    let left = this.dirty.size;
    for (const name of this.dirty) {
      if (left-- === 0) break;
      this.judge(name);
      if (performance.now() > end) break;
    }
    this.progress();
  }

  private judge(name: string): void {
    const known = this.known.get(name);
    this.dirty.delete(name);
    this.queue.forget(name);
    this.uncomputed?.delete(name);
    if (!known || !this.uncomputed) return;
    const watched = this.subscribers.has(name);
    try {
      if (known.entry) known.fixed = undefined;
      const dueAt = known.entry?.judge({
        clock: this.options.clock,
        watched,
        connected: !this.error,
        schedule: (read) => void this.queues[watched ? "watched" : "background"](read),
        answered: () => this.invalidate(name),
      });
      this.queue.add(name, Math.max((dueAt ?? Infinity) - this.options.clock.now(), COALESCE_MS));
      if (!known.entry?.awaitsRedactor || !this.rows.get(name)) this.publish(this.state(name, { timeline: watched }));
    } catch (error) {
      // An object that no rule expected must not take the other environments down with it.
      const { head } = known.entry ?? {};
      const failure = problemsOf(error);
      known.fixed = head ? stateOf({ head: { ...head, failure } }) : unreadableState(name, "", failure);
      this.publish(known.fixed);
    }
  }

  private publish(state: EnvironmentState | undefined): void {
    if (!state) return;
    const { name } = state;
    this.show(rowOf(state));
    if (this.loaded && this.subscribers.show(state)) this.streams.publish(name, { type: "state", state });
    for (const listener of this.listeners) listener(name);
  }

  private progress(): void {
    const { informers, claims } = this.sources;
    if (!this.uncomputed && this.records?.listed && !this.error && !informers.isLoading() && !claims.isLoading()) {
      this.uncomputed = new Set(this.known.keys());
      for (const name of this.uncomputed) this.invalidate(name);
    }
    if (!this.loaded && this.uncomputed?.size === 0) {
      this.loaded = true;
      for (const topic of this.streams.topics()) this.streams.publish(topic, this.snapshot(topic));
      for (const observer of this.observers) observer.connection?.();
    }
    this.waiters.check();
  }

  private connectionReported(changed: boolean): void {
    if (changed) {
      const { connection } = this;
      for (const topic of this.streams.topics()) this.streams.publish(topic, { type: "connection", connection });
      if (connection.connected) this.sources.informers.forgive();
      for (const name of this.known.keys()) this.invalidate(name);
      for (const observer of this.observers) observer.connection?.();
    }
    this.progress();
  }

  private async checkOutside(): Promise<void> {
    const isOutdated = this.outside.comparer();
    await mapInSlices(this.known, ([name, { entry }]) => {
      const row = this.rows.get(name);
      if (row && entry && isOutdated(row, entry.head)) this.invalidate(name);
    });
  }
}
