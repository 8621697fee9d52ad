import pLimit from "p-limit";
import type { Cluster } from "@/lib/kube/cluster";
import { groupKind, keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { Manifest } from "@/lib/manifests/manifest";
import { isOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { isPatch } from "@/lib/stack/stack";

export interface WarningTarget {
  environment: string;
  namespace: string;
  /** What this deploy deletes. */
  pruned: ObjectRef[];
}

/** What will be there after the deploy. It is `unknown` if the cluster does not say, and then nobody is warned. */
type Presence = KubeObject | "missing" | "pruned" | "unknown";

export type WarningRule = (context: WarningContext) => Problem[] | Promise<Problem[]>;

/** For `.catch`: a warning is never worth failing a plan for, be it over a missing right or a dead API. */
export function ignoreClusterError(error: unknown): undefined {
  if (isOffshootError(error)) return undefined;
  throw error;
}

/** The manifests, and behind them the cluster, which is asked only for what they do not have, and only once. */
export class WarningContext {
  /** Bounds the requests under way. */
  readonly limit = pLimit(16);
  private readonly written: Map<string, KubeObject>;
  private readonly pruned: Set<string>;
  private readonly kinds = new Map<string, Manifest[]>();
  private readonly asked = new Map<string, Promise<Presence>>();

  constructor(
    readonly cluster: Cluster,
    readonly manifests: readonly Manifest[],
    readonly target: WarningTarget,
  ) {
    this.written = new Map(
      manifests.map(({ object }) => [keyOf({ ...refOf(object), namespace: this.namespaceOf(object) }), object]),
    );
    this.pruned = new Set(target.pruned.map(keyOf));
  }

  namespaceOf(object: KubeObject): string {
    return object.metadata.namespace ?? this.target.namespace;
  }

  /** `kind` is as `groupKind` gives it. */
  ofKind(kind: string): Manifest[] {
    const found = this.kinds.get(kind) ?? this.manifests.filter(({ object }) => groupKind(object) === kind);
    this.kinds.set(kind, found);
    return found;
  }

  /** The names that the manifests give objects of a core kind. */
  namesOf(kind: string): string[] {
    return this.ofKind(kind).map(({ object }) => object.metadata.name);
  }

  writes(kind: string, name: string, beside: KubeObject): boolean {
    return this.written.has(keyOf({ apiVersion: "v1", kind, namespace: this.namespaceOf(beside), name }));
  }

  /** An object of a core kind, beside the one that names it. */
  async find(kind: string, name: string, beside: KubeObject): Promise<Presence> {
    const ref = { apiVersion: "v1", kind, namespace: this.namespaceOf(beside), name };
    const key = keyOf(ref);
    const written = this.written.get(key);
    // A patch lists only some of the object's keys and ports.
    if (written) return isPatch(written) ? "unknown" : written;
    if (this.pruned.has(key)) return "pruned";
    const answer = this.asked.get(key) ?? this.limit(() => this.ask(ref));
    this.asked.set(key, answer);
    return answer;
  }

  private async ask(ref: ObjectRef): Promise<Presence> {
    // No object can have such a name, and the cluster would answer 400.
    if (/[/%]|^\.\.?$/.test(ref.name)) return "missing";
    const live = await this.cluster.get(ref).then((object) => object ?? ("missing" as const), ignoreClusterError);
    return live ?? "unknown";
  }
}
