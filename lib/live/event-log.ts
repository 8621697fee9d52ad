import pLimit from "p-limit";
import type { Cluster } from "@/lib/kube/cluster";
import type { KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { referencesOf } from "@/lib/kube/pod-spec";
import { toOffshootError } from "@/lib/model/error";
import { trim } from "@/lib/rollout/trim";
import { Informer } from "./informer";

const EVENT = { apiVersion: "v1", kind: "Event" };
/** Past this many namespaces, one watch of the whole cluster is cheaper than one for each. */
const MAX_WATCHES = 16;
const FEW_WATCHES = 4;
/** Someone who leaves a page often comes back, and a deploy is often followed by another. */
const LINGER_MS = 30_000;
const RETRY_MS = 5000;
const MAX_PER_SUBJECT = 30;
/** In a namespace with more environments than this, each is given only the events that are plainly its own. */
const CROWD = 20;

interface Filed {
  namespace: string;
  subject: string;
  uid: string;
}

interface Interest {
  environments: Set<string>;
  informer?: Informer<Filed>;
  loaded: boolean;
  linger?: NodeJS.Timeout;
}

interface Options {
  cluster: Cluster;
  /** How many environments have objects in a namespace. */
  tenantsOf(namespace: string): number;
  environmentOf(uid: string): string | undefined;
  changed(environment: string): void;
}

/** A StatefulSet's claims are not watched, so only their names are known. */
function claimSubject(name: string): string {
  return `claim/${name}`;
}

function subjectOf(event: KubeObject): string {
  const field = (name: string): string => textAt(event, ["involvedObject", name]) ?? "";
  return field("kind") === "PersistentVolumeClaim" ? claimSubject(field("name")) : field("uid");
}

function subjectsOf(object: KubeObject): string[] {
  if (object.kind === "PersistentVolumeClaim") return [claimSubject(object.metadata.name)];
  const claims = referencesOf(object).filter(({ kind }) => kind === "PersistentVolumeClaim");
  return [object.metadata.uid ?? "", ...claims.map(({ name }) => claimSubject(name))];
}

/** Kubernetes' events. They carry no labels, so they are watched by namespace, and only while someone wants them. */
export class EventLog {
  private readonly interests = new Map<string, Interest>();
  /** By namespace, subject and UID. */
  private readonly events = new Map<string, Map<string, Map<string, KubeObject>>>();
  private wide: Informer<Filed> | undefined;
  private wideRefused = false;
  private stopped = false;
  private readonly lists = pLimit(8);

  constructor(private readonly options: Options) {}

  replace(environment: string, before: readonly string[], after: readonly string[]): void {
    for (const namespace of after) this.join(environment, namespace);
    for (const namespace of before) if (!after.includes(namespace)) this.leave(environment, namespace);
  }

  /** True also when they cannot be read, since a status does without them. */
  isLoaded(namespace: string): boolean {
    return this.interests.get(namespace)?.loaded ?? false;
  }

  /** The events in a namespace that may bear on these objects. */
  of(namespace: string, objects: readonly KubeObject[]): KubeObject[] {
    const filed = this.events.get(namespace);
    if (!filed) return [];
    const subjects = this.options.tenantsOf(namespace) > CROWD ? new Set(objects.flatMap(subjectsOf)) : filed.keys();
    return [...subjects].flatMap((subject) => [...(filed.get(subject)?.values() ?? [])]);
  }

  stop(): void {
    this.stopped = true;
    for (const { linger } of this.interests.values()) clearTimeout(linger);
    this.lists.clearQueue();
  }

  private join(environment: string, namespace: string): void {
    const known = this.interests.get(namespace);
    const interest = known ?? { environments: new Set<string>(), loaded: false };
    clearTimeout(known?.linger);
    interest.environments.add(environment);
    if (known) return;
    this.interests.set(namespace, interest);
    if (this.wide) void this.lists(() => this.catchUp(namespace, interest));
    else if (this.interests.size > MAX_WATCHES && !this.wideRefused) this.widen();
    else this.watch(namespace, interest);
  }

  private leave(environment: string, namespace: string): void {
    const interest = this.interests.get(namespace);
    if (!interest?.environments.delete(environment) || interest.environments.size > 0) return;
    interest.linger = setTimeout(() => {
      interest.informer?.stop();
      this.interests.delete(namespace);
      for (const events of this.events.get(namespace)?.values() ?? [])
        for (const uid of events.keys()) this.wide?.forget(uid);
      this.events.delete(namespace);
      if (this.wide && this.interests.size <= FEW_WATCHES) this.narrow();
    }, LINGER_MS).unref();
  }

  private watch(namespace: string, interest: Interest): void {
    interest.informer = this.open(namespace, () => this.markLoaded(interest));
  }

  /** The wide watch has passed over a namespace's events until now. What it delivers meanwhile is no older. */
  private async catchUp(namespace: string, interest: Interest): Promise<void> {
    if (this.stopped || this.interests.get(namespace) !== interest) return;
    const earlier = await this.options.cluster.list(EVENT, { namespace }).catch((error: unknown) => {
      const again = (): void => void this.lists(() => this.catchUp(namespace, interest));
      if (toOffshootError(error).class === "unavailable") setTimeout(again, RETRY_MS).unref();
      return [];
    });
    for (const event of earlier) {
      const known = this.events.get(namespace)?.get(subjectOf(event));
      if (!known?.has(event.metadata.uid ?? "")) this.put(event);
    }
    this.markLoaded(interest);
  }

  private widen(): void {
    const covered = [...this.interests.values()];
    for (const interest of covered) {
      interest.informer?.stop();
      interest.informer = undefined;
    }
    this.wide = this.open(undefined, () => {
      if (!this.wide || this.wide.state === "behind") return;
      this.wideRefused = this.wide.state === "unreadable" && this.wide.error?.class !== "unavailable";
      if (this.wideRefused) this.narrow();
      else for (const interest of covered) this.markLoaded(interest);
    });
  }

  private narrow(): void {
    this.wide?.stop();
    this.wide = undefined;
    for (const [namespace, interest] of this.interests) this.watch(namespace, interest);
  }

  private markLoaded(interest: Interest): void {
    if (interest.loaded) return;
    interest.loaded = true;
    for (const environment of interest.environments) this.options.changed(environment);
  }

  private open(namespace: string | undefined, changed: () => void): Informer<Filed> {
    const sink = { put: this.put.bind(this), remove: this.remove.bind(this), changed };
    return new Informer<Filed>(this.options.cluster, EVENT, { namespace }, sink);
  }

  private put(event: KubeObject): Filed | undefined {
    const { namespace = "", uid = "" } = event.metadata;
    if (!this.interests.has(namespace)) return undefined;
    const subject = subjectOf(event);
    const subjects = this.events.get(namespace) ?? new Map<string, Map<string, KubeObject>>();
    const events = subjects.get(subject) ?? new Map<string, KubeObject>();
    this.events.set(namespace, subjects.set(subject, events));
    events.delete(uid);
    events.set(uid, trim(event));
    for (const oldest of events.keys()) if (events.size > MAX_PER_SUBJECT) events.delete(oldest);
    this.notify(namespace, subject);
    return { namespace, subject, uid };
  }

  private remove({ namespace, subject, uid }: Filed): void {
    const subjects = this.events.get(namespace);
    const events = subjects?.get(subject);
    events?.delete(uid);
    if (events?.size === 0) subjects?.delete(subject);
    if (subjects?.size === 0) this.events.delete(namespace);
  }

  private notify(namespace: string, subject: string): void {
    const environments = this.interests.get(namespace)?.environments ?? new Set<string>();
    const owner = this.options.environmentOf(subject);
    if (owner !== undefined) {
      if (environments.has(owner)) this.options.changed(owner);
    } else if (environments.size <= CROWD || subject.startsWith(claimSubject(""))) {
      for (const environment of environments) this.options.changed(environment);
    }
  }
}
