import { Informer } from "@/lib/live/informer";
import type { Context } from "@/lib/operations/context";
import { ACCESS, type StoredAccess } from "@/lib/store/access";
import { parseDocument } from "@/lib/store/document-kind";

/**
 * Watches the sessions that were ended, so that the gate need not ask the cluster. The returned function gives
 * undefined while only a read can tell: before the first list, and when the watch alone is broken.
 */
export function watchSignOuts({ cluster, store, index }: Context): () => StoredAccess["signedOut"] | undefined {
  const { documents } = store.access;
  let latest: StoredAccess["signedOut"] = [];
  const informer = new Informer<string>(cluster, documents.type, documents.scope({ key: "" }), {
    put(object) {
      try {
        latest = parseDocument(ACCESS, object).value.signedOut;
      } catch {
        // Nobody can sign out while the document is damaged, so what was last read stays true.
      }
      return undefined;
    },
    remove: () => undefined,
    changed: () => undefined,
  });
  return () => (informer.listed && (informer.state !== "unreadable" || index?.error) ? latest : undefined);
}
