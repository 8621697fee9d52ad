import type { Logger } from "pino";
import { contextFor, type Context, type Installation } from "@/lib/operations/context";
import { beginResumption } from "@/lib/operations/resume";
import { removeAbandoned } from "@/lib/operations/teardown/abandoned";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import type { LiveIndex } from "@/lib/live/live-index";
import { toOffshootError } from "@/lib/model/error";
import { UNATTENDED } from "@/lib/model/service";
import { delay } from "@/lib/model/waiting";
import { loggable } from "@/lib/service/log";
import { waitUntil } from "@/lib/stack/apply/wait";
import { settleUnmanagedTeardowns } from "@/lib/unmanaged/outcome";

const RETRY_MS = 3000;
const STARTING_MS = 60_000;
/** How often Leases are looked over: while there are some, after a failure, and otherwise. */
const SWEEP_MS = { busy: 7000, failed: 20_000, idle: 300_000 };

/** An API server takes requests before it can serve them all, and would use up an operation's tries. */
function untilStarted(cluster: Cluster): Promise<boolean> {
  return waitUntil(cluster, STARTING_MS, () =>
    cluster.stream({ path: "/readyz" }, 5000).then(
      (answer) => Boolean(answer.resume()),
      (error: unknown) => hasStatus(error, 403, 404),
    ),
  );
}

async function sweep(context: Context, log: Logger): Promise<void> {
  const { signal } = context;
  while (!signal.aborted) {
    const pause = await removeAbandoned(context).then(
      (sawAny) => (sawAny ? SWEEP_MS.busy : SWEEP_MS.idle),
      (error: unknown) => {
        if (!signal.aborted) log.warn({ error: loggable(error) }, "Abandoned Leases could not be removed");
        return SWEEP_MS.failed;
      },
    );
    await settleUnmanagedTeardowns(context).catch((error: unknown) => {
      if (!signal.aborted) log.warn({ error: loggable(error) }, "Unmanaged teardowns could not be closed");
    });
    await delay(pause, signal);
  }
}

/** Finishes the operations of servers that were cut off, this one included, and closes and tidies up after dead processes. */
export function recover(installation: Installation & { index: LiveIndex }, log: Logger, lifetime: AbortSignal): void {
  const { index } = installation;
  const busy = new Set<string>();
  const look = (name: string): void => {
    const { head, interrupted } = index.view(name) ?? {};
    const [operation] = head?.operations ?? [];
    if (!interrupted || !head || !operation || busy.has(name) || index.error || lifetime.aborted) return;
    busy.add(name);
    const facts = { environment: name, operation: operation.id };
    const context = contextFor(installation, { name: operation.actor }, lifetime);
    void untilStarted(context.cluster)
      .then(() => beginResumption(context, head))
      .then(
        () => log.info(facts, "An interrupted operation was resumed"),
        (error: unknown) => {
          if (lifetime.aborted || /taken-over|server-unavailable/.test(toOffshootError(error).code)) return;
          log.warn({ ...facts, error: loggable(error) }, "An interrupted operation could not be resumed");
        },
      )
      .then(() => delay(RETRY_MS, lifetime))
      .then(() => {
        busy.delete(name);
        look(name);
      });
  };
  lifetime.addEventListener("abort", index.onChange(look));
  for (const { name } of index.heads()) look(name);
  void sweep(contextFor(installation, UNATTENDED, lifetime), log);
}
