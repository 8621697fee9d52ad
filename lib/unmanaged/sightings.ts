import type { Cluster, ListOptions } from "@/lib/kube/cluster";
import { groupKind, type ObjectType } from "@/lib/kube/object";
import { Feed } from "@/lib/live/feed";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { sight, type Sighting } from "./sighting";

interface Place {
  namespace: string;
  key: string;
}

/** What the watches for `discover` have delivered, by namespace. A Namespace is filed under its own name. */
export class Sightings {
  private readonly feeds = new Map<string, { feed: Feed<Place>; kind: string; namespace: string | undefined }>();
  private readonly byNamespace = new Map<string, Map<string, Sighting>>();

  /** `changed` gets no namespace when a watch's state has changed. */
  constructor(
    private readonly cluster: Cluster,
    private readonly changed: (namespace?: string) => void,
  ) {}

  /** Until the cluster's signal aborts. Asking twice does no harm. */
  watch({ apiVersion, kind }: ObjectType, options: ListOptions): void {
    const id = [groupKind({ apiVersion, kind }), options.namespace, options.labelSelector].join("/");
    if (this.feeds.has(id)) return;
    const feed = new Feed<Place>(this.cluster, { apiVersion, kind }, options, {
      put: (object) => {
        const { namespace = object.metadata.name, uid } = object.metadata;
        const key = `${id}/${uid}`;
        const there = this.byNamespace.get(namespace) ?? new Map<string, Sighting>();
        this.byNamespace.set(namespace, there.set(key, sight(object)));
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
    this.feeds.set(id, { feed, kind, namespace: options.namespace });
  }

  namespaces(): string[] {
    return [...this.byNamespace.keys()];
  }

  /** Two watches may deliver one object. */
  in(namespace: string): Sighting[] {
    const all = [...(this.byNamespace.get(namespace)?.values() ?? [])];
    return [...new Map(all.map((sighting) => [sighting.uid, sighting])).values()];
  }

  get loading(): boolean {
    return [...this.feeds.values()].some(({ feed }) => !feed.listed && feed.state === "behind");
  }

  /** Whether all that runs would have been seen, by the watches of one namespace or by those of the whole cluster. */
  seesAll(namespace: string | undefined): boolean {
    const feeds = [...this.feeds.values()].filter((each) => each.namespace === namespace && each.kind !== "Secret");
    return feeds.every(({ feed }) => feed.state === "live");
  }

  get warnings(): Problem[] {
    const blind = [...this.feeds.values()].filter(({ feed }) => feed.state === "unreadable");
    const error = blind[0]?.feed.error;
    if (!error) return [];
    const kinds = enumerate([...new Set(blind.map(({ kind }) => kind))]);
    const message = `Other tools' environments may be missing or incomplete, because ${kinds} cannot be watched.`;
    return [problem({ code: error.code, message: `${message} ${error.message}`, fix: error.fix })];
  }
}
