import { bulkAction, bulkActions, startBulk, stopBulk } from "@/lib/controllers/bulk/bulk";
import { review } from "@/lib/controllers/bulk/review";
import { bulkPermission } from "@/lib/model/access";
import type { Named } from "@/lib/model/names";
import { queue, staleCount } from "@/lib/queries/stale/queue";
import { usage } from "@/lib/queries/usage/usage";
import { NO_RESOURCES } from "@/lib/model/amounts";
import { type BulkType, type Reviewed, type ReviewRequest } from "@/lib/model/bulk";
import { qualifiedName, splitQualifiedName } from "@/lib/model/cluster-names";
import { isOffshootError, toOffshootError, type OffshootError } from "@/lib/model/error";
import {
  clusterField,
  clusterNameOf,
  clusterOf,
  inEachCluster,
  isOneOfSeveral,
  requireAnswer,
} from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import { locateEnvironment, type Located } from "@/lib/queries/locate";
import { authorizeEnvironment, subjectOf } from "@/lib/service/authorization";
import { withOwnNames } from "@/lib/sources/names";
import { inParallel } from "@/lib/stack/concurrency";
import type { Methods } from "./methods";

function leftAlone(name: string, { message }: OffshootError): Reviewed {
  const nothing = { stamp: null, deletes: [], storedData: [], warnings: [], requested: NO_RESOURCES };
  return { ...splitQualifiedName(name), project: null, branch: null, owner: "", ...nothing, refusal: message };
}

/** The review of an environment that the actor may not act on. One that they may not see reads as one that does not exist. */
async function refusedReview(context: Context, type: BulkType, name: string): Promise<Reviewed | undefined> {
  try {
    await authorizeEnvironment(context, bulkPermission(type, name), name);
    return undefined;
  } catch (error) {
    if (!isOffshootError(error) || error.class === "unavailable") throw error;
    const subject = error.class === "forbidden" ? await subjectOf(context, name) : undefined;
    return {
      ...leftAlone(name, error),
      ...(subject && clusterField(context)),
      project: subject?.project ?? null,
      branch: (subject && context.index?.view(name)?.head.branch) ?? null,
      owner: subject?.owner ?? "",
    };
  }
}

/** In the order of `names`. With several clusters, one that is down has its environments left alone. */
async function reviewCluster(context: Context, type: BulkType, names: string[]): Promise<Reviewed[]> {
  try {
    await requireAnswer(context);
    const refusals = await inParallel(names, (name) => refusedReview(context, type, name));
    const { items } = await review(context, { type, names: names.filter((_, position) => !refusals[position]) });
    return names.flatMap((name, position) => refusals[position] ?? items.filter((item) => item.name === name));
  } catch (error) {
    if (!isOneOfSeveral(context) || !isOffshootError(error) || context.signal.aborted) throw error;
    return names.map((name) => {
      const row = context.fleet?.list?.row(name, clusterOf(context));
      const { project = null, branch = null, owner = "" } = row && actorMay(context.actor, "read", row) ? row : {};
      return { ...leftAlone(name, error), ...clusterField(context), project, branch, owner };
    });
  }
}

async function reviewBulk(caller: Context, { type, names }: ReviewRequest): Promise<Reviewed[]> {
  const found = await inParallel([...new Set(names)], (name) =>
    locateEnvironment(caller, name).catch((error: unknown) => leftAlone(name, toOffshootError(error))),
  );
  const keyOf = (each: Located | Reviewed): string =>
    qualifiedName("context" in each ? { name: each.name, cluster: clusterNameOf(each.context) } : each);
  const reviewed = new Map(found.map((each) => [keyOf(each), each]));
  const located = [...reviewed.values()].filter((each) => "context" in each);
  const reviewing = inEachCluster(caller).map(async (member) => {
    const here = located.filter(({ context }) => clusterNameOf(context) === clusterNameOf(member));
    const items =
      here.length > 0
        ? await reviewCluster(
            member,
            type,
            here.map(({ name }) => name),
          )
        : [];
    for (const item of items) reviewed.set(keyOf({ name: item.name, context: member }), item);
  });
  await Promise.all(reviewing);
  return [...reviewed.values()].filter((each) => "stamp" in each);
}

function named<List extends { items: Named[] }>(list: List): List {
  return { ...list, items: withOwnNames(list.items) };
}

export const cleanupMethods = {
  queue,
  staleCount,
  reviewBulk: async (context, request) => named({ items: await reviewBulk(context, request) }),
  startBulk: (context, request) => startBulk(context, request).then(named),
  bulkAction: (context, id) => bulkAction(context, id).then(named),
  bulkActions,
  usage,
  stopBulk: (context, id) => stopBulk(context, id).then(named),
} satisfies Partial<Methods>;
