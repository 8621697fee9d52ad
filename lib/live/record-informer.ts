import type { Cluster } from "@/lib/kube/cluster";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import type { EnvironmentState } from "@/lib/model/environment";
import { problemsOf } from "@/lib/model/error";
import { decodeRecord, recordName, type RecordHead } from "@/lib/store/record";
import type { Store } from "@/lib/store/store";
import { Informer } from "./informer";
import { unreadableState } from "./status";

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
