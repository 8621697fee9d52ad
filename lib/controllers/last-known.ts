import type { FleetList } from "@/lib/live/fleet-list";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { timestamp } from "@/lib/model/service";
import { WorkQueue } from "@/lib/model/work-queue";
import { clusterNameOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";

/** All rows are written each time, so the more there are, the longer changes are collected. */
const DELAY_MS = { least: 100, perRow: 10 };

/** Keeps another cluster's rows in `default`, for a server that starts while that cluster is down. */
export function storeLastKnown(context: Context, onError: (error: unknown) => void): void {
  const { index, fleet, clock, signal } = context;
  const cluster = clusterNameOf(context);
  const rowsNow = (): ReturnType<FleetList["rowsOf"]> => fleet?.list?.rowsOf(cluster);
  if (cluster === DEFAULT_CLUSTER) return;
  const { lastKnown } = context.store;
  async function write(): Promise<undefined> {
    // What changed just before an outage is stored too, unless another server has seen the cluster since.
    const lostAt = fleet?.list?.clusters()?.find(({ name }) => name === cluster)?.lastSeenAt;
    const known = { seenAt: lostAt ?? timestamp(clock), rows: [...(rowsNow()?.values() ?? [])] };
    await lastKnown.update(cluster, (stored) => (lostAt && stored && stored.seenAt > lostAt ? stored : known));
  }
  const queue = new WorkQueue(write, { signal, onError });
  const changed = (): void => queue.add("", DELAY_MS.least + DELAY_MS.perRow * (rowsNow()?.size ?? 0));
  index?.observe({ row: changed, connection: () => queue.add("") });
  queue.add("");
}
