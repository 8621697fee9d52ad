import { setMaxListeners } from "node:events";
import { LRUCache } from "lru-cache";
import { contextFor, pricesOf, type Context } from "@/lib/operations/context";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject, ObjectType } from "@/lib/kube/object";
import type { LiveIndex } from "@/lib/live/live-index";
import { removedState, rowOf } from "@/lib/live/status";
import { Waiters } from "@/lib/live/waiters";
import type { Environment } from "@/lib/model/environment";
import { problemsOf } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import type { Problem } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import { explainDeletion } from "@/lib/stack/holders";
import { Lister } from "@/lib/stack/listing";
import { exclusionWarnings } from "./exclusions";
import { findIn } from "./find";
import { protectedNamespaces } from "./guards";
import { toUnmanagedEnvironment, type UnmanagedEnvironment } from "./status";
import { findLeftovers } from "./leftovers";
import { ThrottledTask } from "./throttled-task";
import { Remotes } from "./remotes";
import { toDiscovered } from "./discovered";
import { DiscoveredCache } from "./discovered-cache";
import { targetNames } from "./target";

const types = (apiVersion: string, kinds: string): ObjectType[] =>
  kinds.split(" ").map((kind) => ({ apiVersion, kind }));
/** A claim may lack its StatefulSet's labels, and the other way round, so all of these are watched. */
const STATEFUL = [...types("apps/v1", "StatefulSet"), ...types("v1", "PersistentVolumeClaim")];
const USUAL = [
  ...types("apps/v1", "Deployment DaemonSet"),
  ...types("batch/v1", "Job CronJob"),
  ...types("v1", "Pod Service"),
  ...types("networking.k8s.io/v1", "Ingress"),
];
const DEBOUNCE_MS = 50;
const RESYNC_MS = 30_000;
/** How often the cluster is asked what holds the environments that are being deleted. */
const HOLDERS_MS = 5000;
const MAX_OPERATIONS = 1000;

const byLiveIndex = new WeakMap<LiveIndex, UnmanagedIndex>();

/** The unmanaged environments that go with a server's live index. */
export function unmanagedIndexOf({ index }: Pick<Context, "index">): UnmanagedIndex | undefined {
  return index && byLiveIndex.get(index);
}

export function knownRow(context: Pick<Context, "index">, name: string): Environment | undefined {
  return unmanagedIndexOf(context)?.get(name)?.state;
}

/** The unmanaged environments and leftovers, in memory until the context's signal aborts. */
export class UnmanagedIndex {
  readonly remotes: Remotes;
  private readonly discovered: DiscoveredCache;
  private readonly byNamespace = new Map<string, UnmanagedEnvironment[]>();
  private readonly unmanaged = new Map<string, UnmanagedEnvironment>();
  private leftovers = new Map<string, UnmanagedEnvironment>();
  /** By environment: the ids of the records that its objects were made under. */
  private lostIds = new Map<string, Set<string | undefined>>();
  private readonly scan = new ThrottledTask(() => this.findLeftovers());
  private readonly probe = new ThrottledTask(() => this.watchRareKinds());
  private readonly explain = new ThrottledTask(() => this.refreshHolders());
  private holders = new Map<string, Problem[]>();
  private readonly waiters = new Waiters();
  private readonly dirty = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: Context,
    /** The teardowns that this process has begun, which have no record to be kept in. */
    readonly operations = new LRUCache<string, Operation>({ max: MAX_OPERATIONS }),
  ) {
    const { cluster, index, projects, signal } = context;
    this.remotes = new Remotes(context, () => this.changed());
    this.discovered = new DiscoveredCache(cluster, (namespace) => this.changed(namespace));
    setMaxListeners(0, signal);
    if (index) byLiveIndex.set(index, this);
    signal.addEventListener("abort", () => index && byLiveIndex.delete(index));
    if (index)
      signal.addEventListener(
        "abort",
        index.onChange((name) => this.dropIfRecovered(name)),
      );
    for (const rule of projects.discover) {
      const namespace = "groupBy" in rule ? rule.namespace : undefined;
      const labelSelector = "groupBy" in rule ? rule.groupBy : undefined;
      for (const type of STATEFUL) this.discovered.watch(type, { namespace });
      for (const type of USUAL) this.discovered.watch(type, { namespace, labelSelector });
      if ("groupBy" in rule) continue;
      this.discovered.watch({ apiVersion: "v1", kind: "Namespace" }, { labelSelector: rule.namespaceSelector });
    }
    if (projects.discover.length === 0) return;
    const resyncTimer = setInterval(() => void this.resync(), RESYNC_MS).unref();
    const holdersTimer = setInterval(() => void this.explain.ifOlderThan(HOLDERS_MS / 2), HOLDERS_MS).unref();
    signal.addEventListener("abort", () => [resyncTimer, holdersTimer].forEach(clearInterval));
  }

  /** Waits until the unmanaged environments are known, but no longer than this. */
  async load(limitMs: number): Promise<void> {
    let resynced = false;
    void this.resync().then(() => {
      resynced = true;
      this.waiters.check();
    });
    await this.waiters.until(() => resynced && !this.discovered.loading, this.context.signal, limitMs);
    this.regroupDirty();
    await this.explain.ifOlderThan(0);
  }

  /** Brings what is not watched up to date: branches, and leftovers. It never rejects. */
  async refresh(olderThanMs: number): Promise<void> {
    await Promise.all([this.remotes.refresh(olderThanMs), this.scan.ifOlderThan(olderThanMs)]);
    this.regroupDirty();
  }

  /** Takes its rows out of the list, before an index with other `discover` rules replaces it. */
  withdraw(): void {
    for (const { state } of this.unmanaged.values()) this.context.index?.show(rowOf(removedState(state)));
  }

  /** The time since what is not watched was last read. */
  get ageMs(): number {
    return this.scan.ageMs;
  }

  all(): UnmanagedEnvironment[] {
    return [...this.unmanaged.values(), ...this.leftovers.values()];
  }

  get hasLeftovers(): boolean {
    return this.leftovers.size > 0;
  }

  get(name: string): UnmanagedEnvironment | undefined {
    return this.unmanaged.get(name) ?? this.leftovers.get(name);
  }

  get warnings(): Problem[] {
    return [
      ...this.discovered.warnings,
      ...this.remotes.warnings,
      ...exclusionWarnings(this.context.projects.discover, this.discovered),
      ...(this.scan.error ? problemsOf(this.scan.error) : []),
    ];
  }

  /** Called with a teardown's operation each time that it changes. */
  tornDown(operation: Operation): void {
    this.operations.set(operation.id, operation);
    if (operation.outcome === "deleted") this.leftovers.delete(operation.environment);
  }

  private async resync(): Promise<void> {
    const { projects } = this.context;
    const named = projects.all().filter(({ name }) => projects.discover.some(({ project }) => project === name));
    this.changed();
    await Promise.all([this.remotes.refresh(RESYNC_MS / 2, named), this.probe.ifOlderThan(RESYNC_MS / 2)]);
  }

  /** Watching every kind would take hundreds of connections, so a kind is watched once a group is seen to have it. */
  private async watchRareKinds(): Promise<void> {
    const lister = new Lister(this.context.cluster);
    for (const rule of this.context.projects.discover) {
      if (!("groupBy" in rule)) continue;
      const scope = { namespace: rule.namespace, labelSelector: rule.groupBy };
      const { objects } = await lister.all({ ...scope, keep: (object) => !toDiscovered(object).derived });
      const rare = objects.filter(({ kind }) => !STATEFUL.some((type) => type.kind === kind));
      for (const object of rare) this.discovered.watch(object, scope);
    }
  }

  /** The watches do not see all that may be in the way, such as another application's pod. */
  private async refreshHolders(): Promise<void> {
    const deleting = [...this.unmanaged.values()].filter(({ going }) => going.length > 0);
    const found = await inParallel(deleting, async (each) => [each.state.name, await this.holdersOf(each)] as const);
    this.holders = new Map(found);
    for (const { state } of deleting) this.dirty.add(state.namespace);
    this.regroupDirty();
  }

  private async holdersOf({ going }: UnmanagedEnvironment): Promise<Problem[]> {
    const { cluster, clock } = this.context;
    const live = await inParallel(going, (ref) => cluster.get(ref));
    const remains = live.filter((object) => object !== undefined);
    return (await explainDeletion(cluster, remains, clock.now())).problems;
  }

  private async findLeftovers(): Promise<void> {
    const found = await findLeftovers(this.context, new Lister(this.context.cluster));
    const circumstances = { now: this.context.clock.now(), seesAll: false, branches: undefined };
    const environments = await inParallel([...found], async ([environment, objects]) => {
      const members = objects.map((object) => ({ ...toDiscovered(object), maker: "" }));
      const home = members.find(({ kind }) => kind === "Namespace");
      const namespace = home?.name ?? members[0]?.namespace ?? "";
      const labels = { [labelKeys.environment]: environment };
      const name = targetNames.leftover(environment);
      const group = { name, namespace, value: environment, rules: [], labels, members, home };
      const holders = await this.holdersOf(toUnmanagedEnvironment(group, circumstances));
      return toUnmanagedEnvironment(group, { ...circumstances, holders, prices: pricesOf(this.context) });
    });
    this.leftovers = new Map(environments.map((each) => [each.state.name, each]));
    const idsOf = (objects: KubeObject[]): Set<string | undefined> =>
      new Set(objects.map(({ metadata }) => metadata.labels?.[labelKeys.id]));
    this.lostIds = new Map([...found].map(([environment, objects]) => [environment, idsOf(objects)]));
    for (const environment of found.keys()) this.dropIfRecovered(environment);
  }

  private dropIfRecovered(environment: string): void {
    const ids = this.lostIds.get(environment);
    const head = ids && this.context.index?.view(environment)?.head;
    if (head && head.intent !== "deleted" && ids.size === 1 && ids.has(head.id))
      this.leftovers.delete(targetNames.leftover(environment));
  }

  private changed(namespace?: string): void {
    for (const name of namespace === undefined ? this.discovered.namespaces() : [namespace]) this.dirty.add(name);
    this.waiters.check();
    this.timer ??= setTimeout(() => this.regroupDirty(), DEBOUNCE_MS).unref();
  }

  private regroupDirty(): void {
    const { clock, index, projects, signal } = this.context;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (signal.aborted) return;
    const names = protectedNamespaces(this.context);
    for (const namespace of this.dirty) {
      const environments = findIn(namespace, this.discovered.in(namespace), projects.discover, names).map((found) => {
        const deployedAt = Math.max(...found.members.flatMap((member) => (member.derived ? [] : member.deployedAt)));
        const branches = this.remotes.branchesOf(found.value, found.rules, deployedAt);
        const seesAll = this.discovered.seesAll(found.home ? undefined : namespace);
        return toUnmanagedEnvironment(found, {
          now: clock.now(),
          seesAll,
          branches,
          holders: this.holders.get(found.name),
          prices: pricesOf(this.context),
        });
      });
      const staying = new Set(environments.map(({ state }) => state.name));
      for (const { state } of this.byNamespace.get(namespace) ?? []) {
        if (!staying.has(state.name) && this.unmanaged.delete(state.name)) index?.show(rowOf(removedState(state)));
      }
      for (const each of environments) {
        this.unmanaged.set(each.state.name, each);
        index?.show(rowOf(each.state));
      }
      if (environments.length > 0) this.byNamespace.set(namespace, environments);
      else this.byNamespace.delete(namespace);
    }
    this.dirty.clear();
  }
}

const LOAD_MS = 30_000;

/** Works with the server's index, or else with one for this call alone. */
export async function withUnmanagedIndex<T>(
  context: Context,
  work: (unmanagedIndex: UnmanagedIndex) => T | Promise<T>,
): Promise<T> {
  const standing = unmanagedIndexOf(context);
  if (standing) return work(standing);
  const stopper = new AbortController();
  try {
    const unmanagedIndex = new UnmanagedIndex(
      contextFor(context, context.actor, AbortSignal.any([context.signal, stopper.signal])),
    );
    await unmanagedIndex.load(LOAD_MS);
    return await work(unmanagedIndex);
  } finally {
    stopper.abort();
  }
}
