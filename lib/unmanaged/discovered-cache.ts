import type { Cluster, ListOptions } from "@/lib/kube/cluster";
import { groupKind, type ObjectType } from "@/lib/kube/object";
import { Informer } from "@/lib/live/informer";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { toDiscovered, type DiscoveredObject } from "./discovered";

interface Place {
  namespace: string;
  key: string;
}

/** What the watches for `discover` have delivered, by namespace. A Namespace is filed under its own name. */
export class DiscoveredCache {
  private readonly informers = new Map<
    string,
    { informer: Informer<Place>; kind: string; namespace: string | undefined }
  >();
  private readonly byNamespace = new Map<string, Map<string, DiscoveredObject>>();

  /** `changed` gets no namespace when a watch's state has changed. */
  constructor(
    private readonly cluster: Cluster,
    private readonly changed: (namespace?: string) => void,
  ) {}

  /** Starts a watch that lasts until the cluster's signal aborts. A second call for the same watch does nothing. */
  watch({ apiVersion, kind }: ObjectType, options: ListOptions): void {
    const id = [groupKind({ apiVersion, kind }), options.namespace, options.labelSelector].join("/");
    if (this.informers.has(id)) return;
    const informer = new Informer<Place>(this.cluster, { apiVersion, kind }, options, {
      put: (object) => {
        const { namespace = object.metadata.name, uid } = object.metadata;
        const key = `${id}/${uid}`;
        const there = this.byNamespace.get(namespace) ?? new Map<string, DiscoveredObject>();
        this.byNamespace.set(namespace, there.set(key, toDiscovered(object)));
        this.changed(namespace);
        return { namespace, key };
      },
      remove: ({ namespace, key }) => {
        const there = this.byNamespace.get(namespace);
        if (there?.delete(key) && there.size === 0) this.byNamespace.delete(namespace);
        this.changed(namespace);
      },
      changed: () => this.changed(),
    });
    this.informers.set(id, { informer, kind, namespace: options.namespace });
  }

  namespaces(): string[] {
    return [...this.byNamespace.keys()];
  }

  /** Two watches may deliver one object. */
  in(namespace: string): DiscoveredObject[] {
    const all = [...(this.byNamespace.get(namespace)?.values() ?? [])];
    return [...new Map(all.map((object) => [object.uid, object])).values()];
  }

  get loading(): boolean {
    return [...this.informers.values()].some(({ informer }) => !informer.listed && informer.state === "behind");
  }

  /** Whether all that runs would have been seen, by the watches of one namespace or by those of the whole cluster. */
  seesAll(namespace: string | undefined): boolean {
    const informers = [...this.informers.values()].filter(
      (each) => each.namespace === namespace && each.kind !== "Secret",
    );
    return informers.every(({ informer }) => informer.state === "live");
  }

  get warnings(): Problem[] {
    const blind = [...this.informers.values()].filter(({ informer }) => informer.state === "unreadable");
    const error = blind[0]?.informer.error;
    if (!error) return [];
    const kinds = enumerate([...new Set(blind.map(({ kind }) => kind))]);
    const message = `Other tools' environments may be missing or incomplete, because ${kinds} cannot be watched.`;
    return [problem({ code: error.code, message: `${message} ${error.message}`, fix: error.fix })];
  }
}
