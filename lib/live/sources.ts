import { setMaxListeners } from "node:events";
import type { Cluster } from "@/lib/kube/cluster";
import type { Store } from "@/lib/store/store";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import type { EnvironmentState } from "@/lib/model/environment";
import { problemsOf } from "@/lib/model/error";
import { decodeRecord, recordName, type RecordHead } from "@/lib/store/record";
import { ClaimSizes } from "./claims";
import { EventLog } from "./event-log";
import { KindInformers } from "./kind-informers";
import { ObjectCache } from "./object-cache";
import { Informer } from "./informer";
import { unreadableState } from "./status";

/** Where the index learns about environments' objects. All environments share them. */
export interface Sources {
  cluster: Cluster;
  store: Store;
  cache: ObjectCache;
  informers: KindInformers;
  events: EventLog;
  claims: ClaimSizes;
  /** This process finishes the operations that a server was cut off from. */
  resumes: boolean;
}

/** Opens the index's informers. They watch nothing until an environment needs it, and stop when `signal` aborts. */
export function openSources(
  options: { cluster: Cluster; store: Store; only?: { name: string }; resumes?: boolean },
  signal: AbortSignal,
  changed: (environment: string) => void,
): Sources {
  const cluster = options.cluster.until(signal);
  setMaxListeners(0, signal, cluster.signal ?? signal);
  const cache = new ObjectCache(changed);
  const informers = new KindInformers({
    cluster,
    cache,
    control: options.store.namespace,
    only: options.only?.name,
    changed,
  });
  const events = new EventLog({
    cluster,
    tenantsOf: (namespace) => informers.tenantsOf(namespace),
    environmentOf: (uid) => cache.environmentOf(uid),
    changed,
  });
  signal.addEventListener("abort", () => events.stop());
  const claims = new ClaimSizes(cluster, options.only !== undefined, changed);
  return {
    cluster,
    store: options.store.until(signal),
    cache,
    informers,
    events,
    claims,
    resumes: options.resumes ?? false,
  };
}

/** A record as the index holds it: its head, or the state that says why it cannot be read. */
export type Stored = { name: string; version: string } & (
  { head: RecordHead; unreadable?: undefined } | { head?: undefined; unreadable: EnvironmentState }
);

function read(object: KubeObject): Stored | undefined {
  const { labels, resourceVersion: version = "", creationTimestamp = "" } = object.metadata;
  const name = labels?.[labelKeys.recordOf] ?? object.metadata.name.slice(recordName("").length);
  // A copy that someone made as a backup has the labels too.
  if (object.metadata.name !== recordName(name)) return undefined;
  try {
    const { inventory, ...head } = decodeRecord(object);
    return { name, version, head };
  } catch (error) {
    return { name, version, unreadable: unreadableState(name, creationTimestamp, problemsOf(error)) };
  }
}

export function watchRecords(
  { cluster, store }: { cluster: Cluster; store: Store },
  only: string | undefined,
  to: { put(stored: Stored): void; remove(name: string): void; changed(): void },
): Informer<{ name: string; uid?: string }> {
  /** After a missed deletion, a list brings the new record of a name before it takes away the old. */
  const uids = new Map<string, string | undefined>();
  const remove = ({ name, uid }: { name: string; uid?: string }): void => {
    if (uids.get(name) === uid && uids.delete(name)) to.remove(name);
  };
  return new Informer(cluster, store.records.type, store.records.scope({ key: only }), {
    put: (object, previous) => {
      const stored = read(object);
      if (!stored) return void (previous && remove(previous));
      uids.set(stored.name, object.metadata.uid);
      to.put(stored);
      return { name: stored.name, uid: object.metadata.uid };
    },
    remove,
    changed: to.changed,
  });
}
