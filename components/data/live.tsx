"use client";
import { useQuery, useQueryClient, type QueryClient, type QueryKey } from "@tanstack/react-query";
import { createContext, use, useEffect, useState, type ReactNode } from "react";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment, ListQuery } from "@/lib/model/environment";
import type { Overview } from "@/lib/model/overview";
import type { ClusterState, Connection } from "@/lib/model/stream";
import { offshoot } from "./client";
import { applyRows, type ListPages } from "./list-cache";
import { queries } from "./queries";
import { listenToEvents } from "./shared-stream";

const batchMilliseconds = 100;
/** No event tells of an edit of offshoot.yaml. */
const overviewMilliseconds = 10_000;

const rowListeners = new Set<(row: Environment) => void>();

/** Subscribes to every change to any environment, in hidden tabs too. Returns the function that unsubscribes. */
export function onRow(listener: (row: Environment) => void): () => void {
  rowListeners.add(listener);
  return () => rowListeners.delete(listener);
}

function updateLists(client: QueryClient, rows: Environment[], queryKey: QueryKey = ["list"]): void {
  for (const [key, pages] of client.getQueriesData<ListPages>({ queryKey })) {
    const next = pages && applyRows(pages, rows, key[1] as ListQuery);
    if (next === pages) continue;
    // Writing to a list that missed events must not make it look fresh.
    const invalid = client.getQueryState(key)?.isInvalidated;
    client.setQueryData(key, next);
    if (invalid) void client.invalidateQueries({ queryKey: key, exact: true, refetchType: "none" });
  }
}

function keepCacheCurrent(client: QueryClient, onConnection: (connection: Link) => void): () => void {
  /** The newest event of each row. An answer may be older than events that came while it was on its way. */
  const latest = new Map<string, Environment>();
  const pending = new Map<string, Environment>();
  let snapshots = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function flush(): void {
    timer = undefined;
    updateLists(client, [...pending.values()]);
    pending.clear();
  }

  const stopReplaying = client.getQueryCache().subscribe((event) => {
    const answered =
      event.type === "observerAdded" ||
      (event.type === "updated" &&
        (event.action.type === "setState" || (event.action.type === "success" && !event.action.manual)));
    if (!answered || event.query.queryKey[0] !== "list") return;
    queueMicrotask(() => updateLists(client, [...latest.values()], event.query.queryKey));
  });

  const stopListening = listenToEvents((message) => {
    if (message.type === "refused")
      return onConnection(message.signedOut ? signedOut : { connected: false, ...message });
    if (message.type === "state") return;
    if (message.type === "row") {
      latest.set(qualifiedName(message.environment), message.environment);
      pending.set(qualifiedName(message.environment), message.environment);
      timer ??= setTimeout(flush, batchMilliseconds);
      for (const listener of rowListeners) listener(message.environment);
      return;
    }
    onConnection({ ...message.connection, clusters: message.clusters });
    if (message.type === "snapshot") {
      // A change of roles ends the stream, so a later snapshot may come with other rights.
      if (snapshots++ > 0) void client.invalidateQueries(queries.overview(offshoot));
      latest.clear();
      pending.clear();
      for (const row of message.items ?? []) for (const listener of rowListeners) listener(row);
    }
    // Whatever happened while nobody listened is in a fresh answer.
    if (message.connection.connected || message.clusters) {
      void client.invalidateQueries({
        predicate: ({ queryKey, state }) => queryKey[0] === "list" || state.status === "error",
      });
    }
  });

  return () => {
    stopListening();
    stopReplaying();
    clearTimeout(timer);
  };
}

/** How the browser stands with the server, and the server with the cluster. Only a server that is heard gives `clusters`. */
type Link = Connection & { signedOut?: boolean; clusters?: ClusterState[] };

const signedOut: Link = { connected: false, signedOut: true, message: "You are no longer signed in." };

const Installation = createContext<(Overview & { connection: Link }) | undefined>(undefined);

export function LiveProvider({ overview, children }: { overview: Overview; children: ReactNode }): ReactNode {
  const client = useQueryClient();
  const { data = overview } = useQuery({
    ...queries.overview(offshoot),
    initialData: overview,
    refetchInterval: overviewMilliseconds,
  });
  const [connection, setConnection] = useState<Link>({ ...overview.connection, clusters: overview.clusters });
  useEffect(() => keepCacheCurrent(client, setConnection), [client]);
  const clusters = data.clusters?.map(
    (polled) => connection.clusters?.find(({ name }) => name === polled.name) ?? polled,
  );
  return <Installation value={{ ...data, connection, clusters }}>{children}</Installation>;
}

export function useOverview(): Overview & { connection: Link } {
  const overview = use(Installation);
  if (!overview) throw new Error("useOverview needs a LiveProvider above it.");
  return overview;
}

type Placed = { cluster?: string | null } | undefined;

/** The state of an environment's cluster, if that is one of several and cannot be reached. */
export function useOutage(environment: Placed): ClusterState | undefined {
  return useOverview().clusters?.find(({ name, connected }) => name === environment?.cluster && !connected);
}

/** Why nothing can be changed at the moment, if that is so. An environment depends on its own cluster alone. */
export function useOffline(environment?: Placed): string | undefined {
  const { connected, clusters } = useOverview().connection;
  const outage = useOutage(environment);
  if (outage) return `Not possible while the cluster ${outage.name} cannot be reached.`;
  return connected || (clusters && environment?.cluster) ? undefined : "Not possible until the connection is back.";
}
