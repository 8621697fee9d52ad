import pLimit from "p-limit";
import { keepChecking, settleChecks } from "@/lib/operations/checks/run";
import type { Context } from "@/lib/operations/context";
import { borrowIndex } from "@/lib/operations/indexed";
import { visibilityFilter } from "@/lib/operations/permit";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import type { Environment, EnvironmentList, ListQuery } from "@/lib/model/environment";
import { matchesQuery } from "@/lib/model/list-filter";
import type { StreamEvent } from "@/lib/model/stream";
import { checkEnvironmentName } from "@/lib/sources/names";

/** A list that is asked for once waits this long for causes, and then shows what it has. */
const SETTLE_MS = 10_000;

/** A server answers from memory. A command line reads what it needs, and finishes the teardowns that it finds done. */
export async function list(
  context: Context,
  query: ListQuery,
  unmanaged: Environment[] = [],
): Promise<EnvironmentList> {
  if (context.fleet?.list) return context.fleet.list.list(query, visibilityFilter(context.actor));
  const include = matchesQuery({ ...query, status: undefined });
  const { index, close } = await borrowIndex(context, { include });
  try {
    if (context.index) return index.list(query, visibilityFilter(context.actor));
    for (const row of unmanaged) index.show(row);
    const { signal } = context;
    const deleting = index.heads().filter(({ intent }) => intent === "deleting");
    await pLimit(8).map(deleting, async ({ name }) => {
      // An account that may only read still gets its list.
      const gone = await settleTeardown(context, name).catch(() => false);
      await index.until(() => !gone || index.view(name)?.head.intent !== "deleting", signal, SETTLE_MS);
    });
    // Which rows there are depends on every status only if the query speaks of it.
    const byStatus = query.status !== undefined || query.sort === "status";
    const shown = byStatus ? index.heads() : index.list(query).items;
    const waiting = new Set(shown.map(({ name }) => name));
    const allSettled = (): boolean => {
      for (const name of waiting) if (index.isSettled(name)) waiting.delete(name);
      return waiting.size === 0 || index.error !== undefined;
    };
    await index.until(allSettled, signal, SETTLE_MS);
    if (waiting.size > 0 && index.error?.class === "unavailable") throw index.error;
    // A check that has failed is left to `offshoot status`, since an address that hangs would slow every list.
    const underWay = shown.filter(({ name }) => index.state(name, { timeline: false })?.status === "deploying");
    await pLimit(8).map(underWay, ({ name }) => settleChecks(context, index, name));
    return index.list(query);
  } finally {
    close();
  }
}

/**
 * A snapshot and then the changes, of the list or of one environment, which need not exist yet. It ends when the
 * context's signal aborts or the reader falls behind. A server's stream also opens while the cluster is away.
 */
export async function* events(context: Context, name?: string): AsyncGenerator<StreamEvent> {
  if (name !== undefined) checkEnvironmentName(name);
  if (name === undefined && context.fleet?.list) return yield* context.fleet.list.subscribe(context.signal);
  if (context.index) {
    await context.index.ready();
    return yield* context.index.subscribe(name, context.signal);
  }
  const { index, close } = await borrowIndex(context, { only: name === undefined ? undefined : { name } });
  const stopChecking = name === undefined ? undefined : keepChecking(context, index, name);
  try {
    yield* index.subscribe(name, context.signal);
  } finally {
    stopChecking?.();
    close();
  }
}
