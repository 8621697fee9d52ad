import { delay } from "@/lib/model/waiting";
import { isOffshootError } from "@/lib/model/error";
import type { Cluster, ListOptions } from "./cluster";
import { hasStatus, refusal, statusOf, clusterUnreachable, type ApiStatus } from "./errors";
import type { KubeObject, ObjectType } from "./object";

export interface WatchHandlers {
  /** An object was listed, added or changed. */
  set(object: KubeObject): void;
  delete(object: KubeObject): void;
  /** A list is complete. Whatever is held under another UID is gone. */
  listed(uids: ReadonlySet<string>): void;
  /** The watch broke and will be tried again, or with `undefined`, it is open. */
  health?(error: unknown): void;
}

type WatchEvent =
  { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: KubeObject } | { type: "ERROR"; object: ApiStatus };

/** The API server sends a bookmark each minute, so a longer silence is a dead connection. */
const IDLE_MS = 90_000;

/** Splits a stream of text at line ends, and gives each chunk's lines together. It holds `longest` of an unended line. */
export async function* splitLines(chunks: AsyncIterable<string>, longest = Infinity): AsyncGenerator<string[]> {
  let unended = "";
  for await (const chunk of chunks) {
    const lines = (unended + chunk).split("\n");
    unended = (lines.pop() ?? "").slice(0, longest);
    if (lines.length > 0) yield lines;
  }
  if (unended) yield [unended];
}

async function listAll(cluster: Cluster, type: ObjectType, options: ListOptions, to: WatchHandlers): Promise<string> {
  const uids = new Set<string>();
  let version = "";
  for await (const page of cluster.pages(type, options)) {
    for (const item of page.items) {
      uids.add(item.metadata.uid ?? "");
      to.set(item);
    }
    version = page.resourceVersion;
  }
  to.listed(uids);
  return version;
}

/** Lists, then watches until the cluster's signal aborts. It outlasts dropped connections and expired versions. */
export async function watch(
  cluster: Cluster,
  type: ObjectType,
  options: ListOptions,
  to: WatchHandlers,
): Promise<void> {
  const { namespace, ...selectors } = options;
  let resourceVersion: string | undefined;
  let failures = 0;
  while (!cluster.signal?.aborted) {
    const started = Date.now();
    let asked = 0;
    try {
      resourceVersion ??= await listAll(cluster, type, options, to);
      const path = await cluster.path({ apiVersion: type.apiVersion, kind: type.kind, namespace });
      const query = { ...selectors, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds: 600 };
      const response = await cluster.stream({ path, query }, IDLE_MS);
      failures = 0;
      to.health?.(undefined);
      for await (const lines of splitLines(response)) {
        for (const line of lines.filter(Boolean)) {
          const event = JSON.parse(line) as WatchEvent;
          if (event.type === "ERROR") throw refusal(event.object);
          resourceVersion = event.object.metadata.resourceVersion;
          if (event.type === "DELETED") to.delete(event.object);
          else if (event.type !== "BOOKMARK") to.set(event.object);
        }
      }
    } catch (error) {
      if (cluster.signal?.aborted) return;
      asked = Math.min(statusOf(error)?.retryAfterMs ?? 0, IDLE_MS);
      // 410: our version has expired. 504: the cluster was restored to before it.
      if (hasStatus(error, 410, 504)) resourceVersion = undefined;
      else if (failures++ > 0 || resourceVersion === undefined)
        to.health?.(isOffshootError(error) ? error : clusterUnreachable(cluster.transport.server, error));
    }
    const pause = Math.max(Math.min(250 * 2 ** failures, 3000) - (Date.now() - started), asked);
    if (pause > 0) await delay(pause, cluster.signal);
  }
}
