import type { Cluster } from "@/lib/kube/cluster";
import { isCustom } from "@/lib/kube/kinds";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { requestedBy } from "@/lib/kube/requests";
import { CLAIM } from "@/lib/stack/plan/claims";
import type { RecordHead } from "@/lib/store/record";
import { Informer } from "./informer";
import { namespacesOf } from "./object-cache";

interface SizedClaim {
  namespace: string;
  name: string;
  /** The id of the record that has it in its inventory. */
  recordId: string | undefined;
  bytes: number;
}

const EVERYWHERE = "";

/**
 * The sizes of environments' claims. Those that a StatefulSet or an operator makes carry no label of Offshoot's, and
 * outlive a scale-down and a change of their template, so all claims are watched.
 */
export class ClaimSizes {
  private readonly claims = new Map<string, Set<SizedClaim>>();
  /** The environments that have objects in each namespace. */
  private readonly users = new Map<string, Set<string>>();
  private readonly informers = new Map<string, Informer<SizedClaim>>();

  constructor(
    private readonly cluster: Cluster,
    /** The index is of one environment, and may have no rights beyond its namespaces. */
    private readonly scoped: boolean,
    private readonly changed: (environment: string) => void,
  ) {}

  /** Where an environment's claims are watched. A scoped index spares the watch where nothing makes claims. */
  namespacesFor(head: RecordHead): string[] {
    const makesClaims = head.rollout.tracked.some((object) => object.kind === "StatefulSet" || isCustom(object));
    return head.intent === "deleted" || (this.scoped && !makesClaims) ? [] : namespacesOf(head);
  }

  replace(environment: string, before: readonly string[], after: readonly string[]): void {
    for (const namespace of before) {
      this.users.get(namespace)?.delete(environment);
      if (this.users.get(namespace)?.size === 0) this.users.delete(namespace);
    }
    for (const namespace of after) {
      this.users.set(namespace, (this.users.get(namespace) ?? new Set<string>()).add(environment));
      this.open(this.scoped ? namespace : EVERYWHERE);
    }
  }

  /** A first list is still outstanding. */
  isLoading(): boolean {
    return this.users.size > 0 && [...this.informers.values()].some((each) => !each.listed && each.state === "behind");
  }

  /** In bytes, given the environment's live objects. Undefined if its claims are not watched, or cannot be. */
  storageOf(head: RecordHead, objects: readonly KubeObject[]): number | undefined {
    const namespaces = this.namespacesFor(head);
    const isListed = (namespace: string): unknown => this.informers.get(this.scoped ? namespace : EVERYWHERE)?.listed;
    if (namespaces.length === 0 || !namespaces.every(isListed)) return undefined;
    const templates = objects.flatMap((set) =>
      itemsAt(set, ["spec", "volumeClaimTemplates"]).map(
        (template) => `${set.metadata.namespace}/${textAt(template, ["metadata", "name"])}-${set.metadata.name}`,
      ),
    );
    const isOurs = ({ namespace, name, recordId }: SizedClaim): boolean =>
      recordId === undefined
        ? (head.ownsNamespace && namespace === head.namespace) ||
          templates.includes(`${namespace}/${/^(.*)-\d+$/.exec(name)?.[1]}`)
        : recordId === head.id;
    return namespaces
      .flatMap((namespace) => [...(this.claims.get(namespace) ?? [])])
      .reduce((sum, claim) => sum + (isOurs(claim) ? claim.bytes : 0), 0);
  }

  private open(scope: string): void {
    if (this.informers.has(scope)) return;
    const notify = (namespace: string): void => this.users.get(namespace)?.forEach((name) => this.changed(name));
    const remove = (claim: SizedClaim): void => {
      this.claims.get(claim.namespace)?.delete(claim);
      if (this.claims.get(claim.namespace)?.size === 0) this.claims.delete(claim.namespace);
      notify(claim.namespace);
    };
    const put = (object: KubeObject, previous: SizedClaim | undefined): SizedClaim => {
      const { namespace = "", name, labels } = object.metadata;
      const claim = { namespace, name, recordId: labels?.[labelKeys.id], bytes: requestedBy(object).storage };
      if (previous?.bytes === claim.bytes && previous.recordId === claim.recordId) return previous;
      if (previous) remove(previous);
      this.claims.set(namespace, (this.claims.get(namespace) ?? new Set<SizedClaim>()).add(claim));
      notify(namespace);
      return claim;
    };
    const changed = (): void => [...this.users.keys()].forEach(notify);
    this.informers.set(
      scope,
      new Informer(this.cluster, CLAIM, { namespace: scope || undefined }, { put, remove, changed }),
    );
  }
}
