import { infiniteQueryOptions, queryOptions } from "@tanstack/react-query";
import type { ActivityFilter } from "@/lib/model/activity";
import type { QueueQuery } from "@/lib/model/cleanup";
import { splitQualifiedName } from "@/lib/model/cluster-names";
import type { ListQuery } from "@/lib/model/environment";
import type { Offshoot } from "@/lib/model/service";
import type { UsageFilter } from "@/lib/model/usage";

const firstPage = 100;
const laterPage = 200;

/**
 * What the dashboard reads, with its cache keys. The server passes its own Offshoot to fill the cache for the first
 * paint, and the browser passes the HTTP one.
 */
export const queries = {
  overview: (from: Offshoot) => queryOptions({ queryKey: ["overview"], queryFn: () => from.overview() }),

  list: (from: Offshoot, query: ListQuery) =>
    infiniteQueryOptions({
      queryKey: ["list", query],
      queryFn: ({ pageParam }) =>
        from.list(pageParam ? { ...query, cursor: pageParam, limit: laterPage } : { ...query, limit: firstPage }),
      initialPageParam: "",
      getNextPageParam: (page) => page.next,
      // The stream keeps it current.
      staleTime: Infinity,
    }),

  search: (from: Offshoot, query: ListQuery) =>
    queryOptions({ queryKey: ["search", query], queryFn: () => from.list(query), staleTime: 0, gcTime: 0 }),

  branches: (from: Offshoot, project: string, search: string) =>
    queryOptions({
      queryKey: ["branches", project, search],
      queryFn: () => from.branches(project, search || undefined),
      staleTime: 2000,
    }),

  inbox: (from: Offshoot) => queryOptions({ queryKey: ["inbox"], queryFn: () => from.inbox(), staleTime: 2000 }),

  tokens: (from: Offshoot) =>
    queryOptions({ queryKey: ["tokens"], queryFn: () => from.tokens(), staleTime: 0, refetchInterval: 10_000 }),

  logins: (from: Offshoot) =>
    queryOptions({ queryKey: ["logins"], queryFn: () => from.logins(), staleTime: 0, refetchInterval: 10_000 }),

  configuration: (from: Offshoot) =>
    queryOptions({ queryKey: ["configuration"], queryFn: () => from.configuration(), staleTime: 0 }),

  // They ask the cluster and every remote, so they run only when somebody opens them or asks.
  checks: (from: Offshoot) =>
    queryOptions({ queryKey: ["checks"], queryFn: () => from.checks(), staleTime: 0, refetchOnWindowFocus: false }),

  expiry: (from: Offshoot) => queryOptions({ queryKey: ["expiry"], queryFn: () => from.expiry() }),

  queue: (from: Offshoot, query: QueueQuery) =>
    queryOptions({
      queryKey: ["queue", query],
      queryFn: () => from.queue(query),
      staleTime: ({ state }) => (state.data?.provisional ? 0 : 2000),
    }),

  staleCount: (from: Offshoot) => queryOptions({ queryKey: ["queue", "count"], queryFn: () => from.staleCount() }),

  bulkActions: (from: Offshoot) =>
    queryOptions({ queryKey: ["bulk-actions"], queryFn: () => from.bulkActions(), staleTime: 2000 }),

  bulkAction: (from: Offshoot, id: string) =>
    queryOptions({ queryKey: ["bulk-action", id], queryFn: () => from.bulkAction(id), staleTime: 1000 }),

  activity: (from: Offshoot, filter: ActivityFilter) =>
    infiniteQueryOptions({
      queryKey: ["activity", filter],
      queryFn: ({ pageParam }) => from.activity({ ...filter, cursor: pageParam || undefined }),
      initialPageParam: "",
      getNextPageParam: (page) => page.next,
      staleTime: 2000,
    }),

  usage: (from: Offshoot, filter: UsageFilter) =>
    queryOptions({ queryKey: ["usage", filter], queryFn: () => from.usage(filter), staleTime: 2000 }),

  lastTeardown: (from: Offshoot, environment: string, since?: string) =>
    queryOptions({
      queryKey: ["last-teardown", environment, since],
      async queryFn() {
        const { name, cluster } = splitQualifiedName(environment);
        const { items } = await from.activity({ environment: name, cluster, action: "teardown", since, limit: 1 });
        return items[0] ?? null;
      },
    }),

  detail: (from: Offshoot, name: string) =>
    queryOptions({ queryKey: ["environment", name, "detail"], queryFn: () => from.status(name) }),

  history: (from: Offshoot, name: string) =>
    queryOptions({ queryKey: ["environment", name, "history"], queryFn: () => from.history(name) }),

  shares: (from: Offshoot, name: string) =>
    queryOptions({
      queryKey: ["shares", name],
      queryFn: () => from.shares(name),
      staleTime: 0,
      refetchInterval: 10_000,
    }),

  env: (from: Offshoot, name: string) =>
    queryOptions({ queryKey: ["environment", name, "env"], queryFn: () => from.env(name) }),

  drift: (from: Offshoot, name: string) =>
    queryOptions({ queryKey: ["environment", name, "drift"], queryFn: () => from.drift(name), staleTime: 0 }),
};
