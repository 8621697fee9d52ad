import type { Cluster } from "@/lib/kube/cluster";
import { statusOf, clusterUnreachable } from "@/lib/kube/errors";
import { toOffshootError, type OffshootError } from "@/lib/model/error";
import { delay } from "@/lib/model/waiting";

/** While somebody is looking or the cluster is away, and otherwise. */
const INTERVAL_MS = { alert: 2000, idle: 5000 };
/** A first miss may be one dead connection or a busy moment, so a second try follows with more time. */
const FIRST_TRY_MS = 2000;
const SECOND_TRY_MS = 6000;

/** Why the cluster does not answer within this time, if it does not. */
export async function ping(cluster: Cluster, limitMs: number): Promise<OffshootError | undefined> {
  const limit = new AbortController();
  const silence = clusterUnreachable(cluster.transport.server, new Error("it did not answer in time"));
  const abort = (): void => limit.abort(silence);
  // An answer that came while this process was busy is read first.
  const timer = setTimeout(() => setImmediate(abort), limitMs);
  cluster.signal?.addEventListener("abort", abort);
  try {
    await cluster.transport.json({ path: "/version" }, limit.signal);
    return undefined;
  } catch (error) {
    // A refusal is an answer too. If it matters, the watch of the records reports it.
    return limit.signal.aborted ? silence : statusOf(error) ? undefined : toOffshootError(error);
  } finally {
    clearTimeout(timer);
    cluster.signal?.removeEventListener("abort", abort);
  }
}

/**
 * Notices a cluster that has gone silent, as behind a dropped VPN, which a watch cannot tell from one where nothing
 * happens. It runs until the cluster's signal aborts.
 */
export async function heartbeat(
  cluster: Cluster,
  isAlert: () => boolean,
  report: (error: OffshootError | undefined) => void,
): Promise<void> {
  for (;;) {
    await delay(INTERVAL_MS.alert, cluster.signal);
    if (!isAlert()) await delay(INTERVAL_MS.idle - INTERVAL_MS.alert, cluster.signal);
    if (cluster.signal?.aborted) return;
    const missed = await ping(cluster, FIRST_TRY_MS);
    const error = missed && !cluster.signal?.aborted ? await ping(cluster, SECOND_TRY_MS) : undefined;
    if (cluster.signal?.aborted) return;
    // The other connections are as dead as this one. Ending them makes each watch resume on a new one.
    if (error?.code === "cluster-unreachable") cluster.transport.reconnect();
    report(error);
  }
}
