import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { clusterNames, type ClusterPlace } from "@/lib/config/clusters";
import { followClusters } from "@/lib/config/follow";
import type { KubeconfigChoice } from "@/lib/kube/kubeconfig";
import { FleetList } from "@/lib/live/fleet-list";
import { toOffshootError } from "@/lib/model/error";
import { within } from "@/lib/model/waiting";
import { repeat } from "@/lib/model/work-queue";
import { clusterNameOf } from "@/lib/operations/clusters";
import type { Fleet, Installation, Watched } from "@/lib/operations/context";
import { indexOver } from "@/lib/operations/indexed";
import { ServerSupervisor } from "@/lib/operations/runner/supervisor";
import { checkKubeconfigs, connectOrNot, installationIn } from "@/lib/service/clusters";
import { loggable } from "@/lib/service/log";
import { ClusterIdentities } from "./cluster-identities";
import { logOutages, watchUnmanaged } from "./watching";

type Member = Watched & { supervisor: ServerSupervisor };
type Start = (member: Watched, signal: AbortSignal) => void;

/** The start waits this long for a cluster that answers, so that it is listed from the first request on. */
const START_MS = 1000;
/** What is being written in a cluster that leaves the file gets this long to end, and then to record that it was cut short. */
const LEAVE_MS = 5000;

/** A server's clusters, in step with offshoot.yaml. Each has an index, a queue of operations and connections of its own. */
export class ServerFleet implements Fleet {
  readonly list: FleetList;
  readonly home: Member;
  private readonly members = new Map<string, Member>();
  private readonly loaded = new Map<Member, AbortSignal>();
  private readonly starts = new Set<Start>();
  private readonly identities: ClusterIdentities;
  private readonly remembering: Promise<unknown>[] = [];
  private startedAt = 0;

  constructor(
    opened: Installation,
    private readonly choice: KubeconfigChoice,
    private readonly log: Logger,
    private readonly lifetime: AbortSignal,
  ) {
    opened.projects.vetEdit = (next) => checkKubeconfigs(next, opened.cluster, choice);
    opened.projects.vetEdit(opened.projects.settings);
    this.list = new FleetList(opened.clock);
    this.home = this.add(opened, lifetime, lifetime);
    this.identities = new ClusterIdentities(this.home);
  }

  all(): Member[] {
    return [...this.members.values()];
  }

  each(start: Start, until: AbortSignal): void {
    this.starts.add(start);
    until.addEventListener("abort", () => this.starts.delete(start));
    for (const [member, signal] of this.loaded) start(member, signal);
  }

  /** Resolves when `default` is loaded, and throws if it cannot be. The others join as they answer. */
  async start(): Promise<void> {
    const { home, lifetime } = this;
    followClusters(home.projects, lifetime, (place, signal) => this.join(place, signal));
    this.startedAt = performance.now();
    home.index.start();
    await home.index.ready();
    if (!home.index.loaded && home.index.error) throw home.index.error;
    await Promise.all([this.watch(home, lifetime), ...this.remembering]);
  }

  /** Waits for what is left of `START_MS`, but for no silent cluster, and throws if two have turned out to be one. */
  async refuseDuplicates(): Promise<void> {
    const answering = this.all().filter((member) => this.identities.hasAnswered(member));
    const leftMs = Math.max(this.startedAt + START_MS - performance.now(), 0);
    await within(leftMs, Promise.all(answering.map(({ index }) => index.ready())));
    const errors = this.all().map(({ index }) => index.error);
    const duplicate = errors.find((error) => error?.code === "same-cluster");
    if (duplicate) throw duplicate;
  }

  async drain(): Promise<void> {
    await Promise.all(this.all().map(({ supervisor }) => supervisor.drain()));
  }

  close(): void {
    for (const { cluster } of this.all()) cluster.transport.close();
  }

  /** The index stops with `signal`, and operations with `ending`. */
  private add(installation: Installation, signal: AbortSignal, ending: AbortSignal): Member {
    const name = clusterNameOf(installation);
    const supervisor = new ServerSupervisor(installation, ending, ({ id: operation }, error) =>
      this.log.error({ operation, error: loggable(error) }, "An operation could not be followed"),
    );
    const index = indexOver(installation, { resumes: true });
    const member = { ...installation, index, supervisor, served: true, fleet: this };
    this.members.set(name, member);
    this.list.add(name, index, signal);
    signal.addEventListener("abort", () => {
      index.stop();
      this.loaded.delete(member);
    });
    logOutages(member, this.log, signal).catch(() => undefined);
    return member;
  }

  private async watch(member: Member, signal: AbortSignal): Promise<void> {
    await member.index.until(() => member.index.loaded, signal);
    await watchUnmanaged(member, signal);
    signal.throwIfAborted();
    this.loaded.set(member, signal);
    for (const start of this.starts) start(member, signal);
  }

  private join(place: ClusterPlace, signal: AbortSignal): void {
    const { name } = place;
    const left = new AbortController();
    const ending = AbortSignal.any([this.lifetime, left.signal]);
    setMaxListeners(0, ending);
    const member = this.add(installationIn(this.home, name, connectOrNot(place, this.choice)), signal, ending);
    const remember = async (): Promise<number> => {
      const known = await member.store.until(signal).lastKnown.read(name);
      if (known) this.list.remember(name, known);
      return Infinity;
    };
    this.remembering.push(remember().catch(() => repeat(remember, { signal })));
    this.identities.admit(
      member,
      signal,
      () => member.index.start(),
      (error) => member.index.refuse(toOffshootError(error)),
    );
    // It rejects only when it is stopped.
    this.watch(member, signal).catch(() => undefined);
    signal.addEventListener("abort", () => this.lifetime.aborted || void this.leave(member, left));
  }

  /** Nothing is changed in a cluster that leaves. */
  private async leave(member: Member, left: AbortController): Promise<void> {
    const name = clusterNameOf(member);
    this.members.delete(name);
    if (!clusterNames(member.projects.settings).includes(name))
      this.home.store.lastKnown.update(name, () => undefined).catch(() => undefined);
    await within(LEAVE_MS, member.supervisor.drain());
    left.abort();
    await within(LEAVE_MS, member.supervisor.drain());
    member.cluster.transport.close();
  }
}
