import pLimit from "p-limit";
import type { Cluster } from "@/lib/kube/cluster";
import { groupKind, keyOf, refOf, type KubeObject, groupOf } from "@/lib/kube/object";
import type { Manifest } from "@/lib/manifests/manifest";
import { isOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { isPatch, isNamespaceFixture } from "@/lib/stack/stack";
import { isCustom, podTemplatePath } from "@/lib/kube/kinds";
import { makesOnlySecrets, promisedBy } from "@/lib/stack/promised";
import { isClaimNameOf, claimsSpec } from "@/lib/stack/plan/claims";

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
  private makers: KubeObject[] | undefined;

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

  /** The manifests in this object's namespace for which a controller makes other objects. */
  makersBeside(beside: KubeObject): KubeObject[] {
    this.makers ??= this.manifests
      .map(({ object }) => object)
      .filter((object) => object.kind === "StatefulSet" || isOperated(object) || promisedBy(object).length > 0);
    return this.makers.filter((object) => this.namespaceOf(object) === this.namespaceOf(beside));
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

/** Groups whose objects only configure something that runs elsewhere. */
const onlyConfigures =
  /(^|\.)(k8s\.io|istio\.io|traefik\.io|containo\.us|keda\.sh|cert-manager\.io|external-secrets\.io|cilium\.io|konghq\.com)$/;

/** A custom object whose operator may make pods, Services and Secrets, which operators name after it. */
function isOperated(object: KubeObject): boolean {
  if (!isCustom(object) || podTemplatePath(object) || makesOnlySecrets(object)) return false;
  return !onlyConfigures.test(groupOf(object.apiVersion)) && !/(Monitor|Rule|Policy|Config)$/.test(object.kind);
}

/** Whether a name, or a label's value, looks like one that an operator derives from an object in the manifests. */
export function isOperatorsName(context: WarningContext, name: string, beside: KubeObject): boolean {
  const words = `-${name}-`.replaceAll(".", "-");
  return context.makersBeside(beside).some((maker) => words.includes(`-${maker.metadata.name}-`) && isOperated(maker));
}

/** Whether Kubernetes, or a controller on behalf of the manifests, will make this object. */
export function willBeMade(context: WarningContext, kind: string, name: string, beside: KubeObject): boolean {
  if (isNamespaceFixture({ apiVersion: "v1", kind, name })) return true;
  const makes = (object: KubeObject): boolean =>
    kind === "PersistentVolumeClaim"
      ? isClaimNameOf({ ...refOf(object), claims: claimsSpec(object) }, { ...object.metadata, name })
      : promisedBy(object).some((one) => one.kind === kind && one.name === name);
  return context.makersBeside(beside).some(makes) || isOperatorsName(context, name, beside);
}
