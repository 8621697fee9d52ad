import type { Cluster } from "@/lib/kube/cluster";
import type { Resource } from "@/lib/kube/discovery";
import { hasStatus } from "@/lib/kube/errors";
import { groupKind, groupOf, type KubeObject } from "@/lib/kube/object";
import { toOffshootError } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { inParallel } from "./concurrency";

/** Lists only metadata, so no Secret's data is sent. An API that cannot do that answers with whole objects. */
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
/** A StatefulSet's claims are found from its spec, and a claim's size is in its own. */
const WHOLE = ["StatefulSet.apps", "PersistentVolumeClaim"];
const SHARED_MS = 2000;
const KINDS_MS = 30_000;

export interface Listing {
  objects: KubeObject[];
  /** The kinds that the account may not list. */
  forbidden: string[];
  /** The kinds and API versions that did not answer. */
  unanswered: string[];
}

interface Scope {
  /** The whole cluster is listed if this is absent. */
  namespace?: string;
  /** Only the kinds that have no namespace. */
  clusterScoped?: boolean;
  labelSelector?: string;
  /** Whole objects of every kind, and not only their metadata. */
  whole?: boolean;
  /** Only these, each written as its plural, a dot and its group: `pods.`, `jobs.batch`. */
  resources?: readonly string[];
  /** Not these, each written as its kind and any group: `Pod`, `Job.batch`. */
  except?: readonly string[];
  /** Where to look for a kind that the account may not list cluster-wide. */
  fallback?: readonly string[];
  /** Drops objects page by page, so that a large list is never held. */
  keep?(object: KubeObject): boolean;
}

/** Lists every kind that the cluster serves. The steps of one task share a lister, and so its recent listings. */
export class Lister {
  private kinds: { at: number; found: ReturnType<Cluster["discovery"]["all"]> } | undefined;
  private readonly namespaces = new Map<string, Promise<Listing>>();

  constructor(private readonly cluster: Cluster) {}

  /** All that is in a namespace. The groups in one share the listing for a moment. */
  namespace(namespace: string): Promise<Listing> {
    const shared = this.namespaces.get(namespace);
    if (shared) return shared;
    const listing = this.all({ namespace });
    this.namespaces.set(namespace, listing);
    const forget = (): unknown => this.namespaces.delete(namespace);
    listing.then(() => setTimeout(forget, SHARED_MS).unref(), forget);
    return listing;
  }

  async all(scope: Scope): Promise<Listing> {
    const { resources, unanswered } = await this.served();
    const listing: Listing = { objects: [], forbidden: [], unanswered: [...unanswered] };
    const kinds = resources
      .filter(({ namespaced }) => (namespaced ? !scope.clusterScoped : !scope.namespace))
      .filter((resource) => !scope.except?.includes(groupKind(resource)))
      .filter(({ plural, apiVersion }) => scope.resources?.includes(`${plural}.${groupOf(apiVersion)}`) ?? true);
    const lists = await inParallel(kinds, async (resource) => {
      const attempt = async (namespace: string | undefined): Promise<KubeObject[]> => {
        try {
          return await this.list(resource, { ...scope, namespace });
        } catch (error) {
          this.cluster.signal?.throwIfAborted();
          if (/^cluster-(unreachable|credentials)$/.test(toOffshootError(error).code)) throw error;
          if (hasStatus(error, 404)) return [];
          listing[hasStatus(error, 403) ? "forbidden" : "unanswered"].push(groupKind(resource));
          const narrower = namespace === undefined && resource.namespaced ? (scope.fallback ?? []) : [];
          return (await Promise.all(narrower.map(attempt))).flat();
        }
      };
      return attempt(scope.namespace);
    });
    // One object can be served by two API groups.
    const objects = new Map(lists.flat().map((object) => [object.metadata.uid, object]));
    return { ...listing, objects: [...objects.values()] };
  }

  /** Each kind once, in its preferred version. What cannot be deleted, such as a metric, is no object of anybody's. */
  private async served(): ReturnType<Cluster["discovery"]["all"]> {
    if (!this.kinds || performance.now() - this.kinds.at > KINDS_MS) {
      this.kinds = { at: performance.now(), found: this.cluster.discovery.all() };
      this.kinds.found.catch(() => (this.kinds = undefined));
    }
    const { resources, unanswered } = await this.kinds.found;
    const kinds = new Map<string, Resource>();
    for (const resource of resources) {
      const isEvent = /^Event(\.events\.k8s\.io)?$/.test(groupKind(resource));
      const usable = !isEvent && ["list", "delete"].every((verb) => resource.verbs.includes(verb));
      if (usable && !kinds.has(groupKind(resource))) kinds.set(groupKind(resource), resource);
    }
    return { resources: [...kinds.values()], unanswered };
  }

  private async list(resource: Resource, scope: Scope): Promise<KubeObject[]> {
    const { apiVersion, kind } = resource;
    const { namespace, labelSelector, keep = () => true } = scope;
    const whole = scope.whole ?? WHOLE.includes(groupKind(resource));
    const pages = this.cluster.pages(resource, { namespace, labelSelector }, whole ? undefined : METADATA_ONLY);
    const objects: KubeObject[] = [];
    for await (const { items } of pages)
      objects.push(...items.map((item) => (whole ? item : { metadata: item.metadata, apiVersion, kind })).filter(keep));
    return objects;
  }
}

/** What a listing could not see. `consequence` is a sentence about objects of those kinds. */
export function gapsOf(listings: readonly Listing[], consequence: string): Problem[] {
  const gap = (of: "forbidden" | "unanswered", code: string, cause: string, fix: string): Problem[] => {
    const kinds = [...new Set(listings.flatMap((listing) => listing[of]))].sort();
    if (kinds.length === 0) return [];
    return [problem({ code, message: `${cause} ${enumerate(kinds, 8)}. ${consequence}`, evidence: kinds, fix })];
  };
  return [
    ...gap("forbidden", "kinds-not-listed", "This account may not list", "Give it that right, or look with another."),
    ...gap("unanswered", "api-unanswered", "The cluster did not answer for", "Check `kubectl get apiservices`."),
  ];
}
