import { setMaxListeners } from "node:events";
import type { Cluster } from "@/lib/kube/cluster";
import type { Store } from "@/lib/store/store";
import { EventLog } from "./event-log";
import { KindInformers } from "./kind-informers";
import { ObjectCache } from "./object-cache";

/** Where the index learns about environments' objects. All environments share them. */
export interface Sources {
  cluster: Cluster;
  store: Store;
  cache: ObjectCache;
  informers: KindInformers;
  events: EventLog;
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
  return { cluster, store: options.store.until(signal), cache, informers, events, resumes: options.resumes ?? false };
}
