import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { isCustom } from "@/lib/kube/kinds";
import { labelKeys } from "@/lib/kube/labels";
import { groupKind, type ObjectType } from "@/lib/kube/object";
import { Informer } from "./informer";
import type { Held, ObjectCache } from "./object-cache";

/** A kind in one namespace, or a cluster-scoped kind. */
export interface WatchedKind extends ObjectType {
  namespace?: string;
}

export const POD: ObjectType = { apiVersion: "v1", kind: "Pod" };
export const REPLICA_SET: ObjectType = { apiVersion: "apps/v1", kind: "ReplicaSet" };

const EVERYWHERE = "";

interface Kind {
  type: ObjectType;
  /** The environments that need it, by namespace. */
  users: Map<string, Set<string>>;
  /** One informer for the whole cluster, or else one for each namespace in use. */
  informers: Map<string, Informer<Held>>;
  perNamespace: boolean;
}

interface Options {
  cluster: Cluster;
  cache: ObjectCache;
  control: string;
  /** The one environment of a scoped index. */
  only: string | undefined;
  changed(environment: string): void;
}

function keyOfNeed(need: WatchedKind): string {
  return `${groupKind(need)}/${need.namespace ?? EVERYWHERE}`;
}

/** The watches of environments' objects. A kind is watched once, for as long as any environment needs it. */
export class KindInformers {
  private readonly kinds = new Map<string, Kind>();

  constructor(private readonly options: Options) {}

  replace(environment: string, before: readonly WatchedKind[], after: readonly WatchedKind[]): void {
    const staying = new Set(after.map(keyOfNeed));
    for (const need of after) this.join(environment, need);
    for (const need of before) if (!staying.has(keyOfNeed(need))) this.leave(environment, need);
  }

  informerOf(need: WatchedKind): Pick<Informer<Held>, "state" | "error"> | undefined {
    const kind = this.kinds.get(groupKind(need));
    return kind?.informers.get(kind.perNamespace ? (need.namespace ?? EVERYWHERE) : EVERYWHERE);
  }

  /** How many environments have objects in a namespace. */
  tenantsOf(namespace: string): number {
    return this.kinds.get(groupKind(POD))?.users.get(namespace)?.size ?? 0;
  }

  /** Whether a built-in kind is still being listed. A custom one may hang, and holds up only those who use it. */
  isLoading(): boolean {
    const informers = [...this.kinds.values()].flatMap((kind) =>
      isCustom(kind.type) ? [] : [...kind.informers.values()],
    );
    return informers.some((informer) => !informer.listed && informer.state === "behind");
  }

  forgive(): void {
    for (const kind of this.kinds.values()) for (const informer of kind.informers.values()) informer.forgive();
  }

  private join(environment: string, { apiVersion, kind: name, namespace = EVERYWHERE }: WatchedKind): void {
    const type = { apiVersion, kind: name };
    const perNamespace = this.options.only !== undefined;
    const kind: Kind = this.kinds.get(groupKind(type)) ?? {
      type,
      users: new Map(),
      informers: new Map(),
      perNamespace,
    };
    this.kinds.set(groupKind(type), kind);
    kind.users.set(namespace, (kind.users.get(namespace) ?? new Set<string>()).add(environment));
    this.open(kind, kind.perNamespace ? namespace : EVERYWHERE);
  }

  private leave(environment: string, need: WatchedKind): void {
    const namespace = need.namespace ?? EVERYWHERE;
    const kind = this.kinds.get(groupKind(need));
    const users = kind?.users.get(namespace);
    if (!kind || !users?.delete(environment) || users.size > 0) return;
    kind.users.delete(namespace);
    if (kind.perNamespace) this.close(kind, namespace);
    if (kind.users.size > 0) return;
    this.close(kind, EVERYWHERE);
    this.kinds.delete(groupKind(need));
  }

  private open(kind: Kind, scope: string): void {
    if (kind.informers.has(scope)) return;
    const { cluster, cache } = this.options;
    const options = { namespace: scope || undefined, labelSelector: this.selectorOf(kind.type) };
    const informer = new Informer<Held>(cluster, kind.type, options, {
      put: (object, previous) => cache.put(object, previous),
      remove: (held, last) => cache.remove(held, last),
      changed: () => {
        if (!kind.perNamespace && informer.state === "unreadable" && hasStatus(informer.error, 403)) this.narrow(kind);
        for (const [namespace, users] of kind.users) {
          if (scope === EVERYWHERE || scope === namespace) for (const user of users) this.options.changed(user);
        }
      },
    });
    kind.informers.set(scope, informer);
  }

  private close(kind: Kind, scope: string): void {
    kind.informers.get(scope)?.withdraw();
    kind.informers.delete(scope);
  }

  private narrow(kind: Kind): void {
    this.close(kind, EVERYWHERE);
    kind.perNamespace = true;
    for (const namespace of kind.users.keys()) this.open(kind, namespace);
  }

  /** Pods and ReplicaSets take their labels from a pod template, which names only the environment. */
  private selectorOf(type: ObjectType): string {
    const { only, control } = this.options;
    const environment = only === undefined ? labelKeys.environment : `${labelKeys.environment}=${only}`;
    const fromTemplate = [POD, REPLICA_SET].some((made) => groupKind(made) === groupKind(type));
    return fromTemplate ? environment : `${environment},${labelKeys.control}=${control}`;
  }
}
