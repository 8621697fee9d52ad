import { randomBytes } from "node:crypto";
import { knownRow } from "@/lib/unmanaged/unmanaged-index";
import { qualifiedName } from "@/lib/model/cluster-names";
import { clusterOf, inCluster, outageOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import { requestIdOf } from "@/lib/operations/runner/replay";
import type { BulkAction, BulkItem, BulkList, BulkRequest } from "@/lib/model/bulk";
import { timestamp } from "@/lib/model/service";
import { staleReasons } from "@/lib/queries/stale/queue";
import { DNS_LABEL } from "@/lib/sources/names";
import { waitUntil } from "@/lib/stack/apply/wait";
import { inParallel } from "@/lib/stack/concurrency";
import type { StoredBulk } from "@/lib/store/bulk";
import { withLease } from "@/lib/store/with-lease";
import { isOpen, runBulk } from "./run";
import { createBulk, leaseOf, listBulks, noSuchBulk, presentBulk, readBulk } from "./stored";

const REPEAT_MS = 10_000;

async function subjectOf(context: Context, name: string): Promise<Pick<BulkItem, "project" | "branch">> {
  const known =
    context.index?.view(name)?.head ?? knownRow(context, name) ?? context.fleet?.list?.row(name, clusterOf(context));
  const stored =
    !known && !outageOf(context) && DNS_LABEL.test(name)
      ? await context.store.read(name).catch(() => undefined)
      : undefined;
  const rule = context.projects.discover.find((each) => "groupBy" in each && name.endsWith(`.${each.namespace}`));
  const { project = rule?.project ?? null, branch = null } = known ?? stored ?? {};
  return { project, branch };
}

/** Stores the action and begins it. It goes on for as long as the context's signal lets it. */
export async function startBulk(context: Context, { items: reviewed, ...request }: BulkRequest): Promise<BulkAction> {
  const { actor, clock, served } = context;
  const stamps = new Map(reviewed.map((item) => [qualifiedName(item), item]));
  const needsReason = !request.reason && (request.type === "teardown" || request.type === "sleep");
  const reasons = needsReason ? await staleReasons(context) : undefined;
  const items = await inParallel([...stamps], async ([key, { name, cluster, stamp }]) => ({
    name,
    ...(cluster && { cluster }),
    stamp,
    reason: reasons?.get(key),
    state: "queued" as const,
    ...(await subjectOf(cluster ? inCluster(context, cluster) : context, name)),
  }));
  const requestId = await requestIdOf(context, [request, reviewed]);
  const id = requestId ?? randomBytes(6).toString("hex");
  const startedAt = timestamp(clock);
  const bulk: StoredBulk = {
    ...request,
    id,
    actor: actor.name,
    startedAt,
    endedAt: null,
    stopped: false,
    served,
    items,
  };
  // The Lease comes first, so that no server takes a new action for an abandoned one.
  return new Promise((resolve, reject) => {
    async function isRepeat(): Promise<boolean> {
      const first = requestId && (await context.store.bulks.read(id));
      if (first) resolve(presentBulk(first));
      return Boolean(first);
    }
    // Only the first request with this key can be holding the Lease, and it is about to store the action.
    const onWait = (): void => void waitUntil(context.cluster, REPEAT_MS, isRepeat).catch(reject);
    withLease(
      context,
      leaseOf(id),
      async (held, lost) => {
        if (await isRepeat()) return;
        await createBulk(held, bulk);
        resolve(presentBulk(bulk));
        // If its end cannot be stored, it is taken up again like one whose server has died.
        await runBulk(held, bulk, lost);
      },
      onWait,
    ).catch(reject);
  });
}

/** With only the environments that the actor may see. */
function inSight({ actor }: Context, bulk: StoredBulk): StoredBulk {
  return { ...bulk, items: bulk.items.filter((item) => actorMay(actor, "read", item)) };
}

/** One that a command line began, and did not live to finish, has ended where it stood. */
async function settled(context: Context, bulk: StoredBulk): Promise<BulkAction> {
  if (bulk.served) return presentBulk(bulk);
  // The command exits once it sees the end, and must have given up its Lease by then.
  if (await context.store.isLocked(leaseOf(bulk.id))) return presentBulk({ ...bulk, endedAt: null });
  const last = inSight(context, await readBulk(context, bulk.id));
  const detail = "The command that ran this action was interrupted.";
  const items = last.items.map((item) =>
    isOpen(item)
      ? { ...item, state: item.state === "queued" ? ("skipped" as const) : ("failed" as const), detail }
      : item,
  );
  return presentBulk({ ...last, items, endedAt: last.endedAt ?? last.startedAt });
}

export async function bulkAction(context: Context, id: string): Promise<BulkAction> {
  const bulk = inSight(context, await readBulk(context, id));
  if (bulk.items.length === 0) throw noSuchBulk(id);
  return settled(context, bulk);
}

export async function bulkActions(context: Context): Promise<BulkList> {
  const seen = (await listBulks(context)).map((bulk) => inSight(context, bulk)).filter(({ items }) => items.length > 0);
  const actions = await inParallel(seen, (bulk) => settled(context, bulk));
  return { items: actions.map(({ items, ...summary }) => summary) };
}

/** What has begun goes on. The rest is skipped. */
export async function stopBulk(context: Context, id: string): Promise<BulkAction> {
  await readBulk(context, id);
  await context.store.bulks.update(id, (bulk) => (bulk?.endedAt === null ? { ...bulk, stopped: true } : bulk));
  return bulkAction(context, id);
}
