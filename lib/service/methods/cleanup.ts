import { bulkAction, bulkActions, startBulk, stopBulk } from "@/lib/controllers/bulk/bulk";
import { review } from "@/lib/controllers/bulk/review";
import { bulkPermission } from "@/lib/model/access";
import type { Named } from "@/lib/model/names";
import { queue, staleCount } from "@/lib/queries/stale/queue";
import { NO_RESOURCES } from "@/lib/model/amounts";
import { type BulkType, type Reviewed } from "@/lib/model/bulk";
import { isOffshootError } from "@/lib/model/error";
import type { Context } from "@/lib/operations/context";
import { authorizeEnvironment, subjectOf } from "@/lib/service/authorization";
import { withOwnNames } from "@/lib/sources/names";
import { inParallel } from "@/lib/stack/concurrency";
import type { Methods } from "./methods";

/** The review of an environment that the actor may not act on. One that they may not see reads as one that does not exist. */
async function refusedReview(context: Context, type: BulkType, name: string): Promise<Reviewed | undefined> {
  try {
    await authorizeEnvironment(context, bulkPermission(type, name), name);
    return undefined;
  } catch (error) {
    if (!isOffshootError(error) || error.class === "unavailable") throw error;
    const subject = error.class === "forbidden" ? await subjectOf(context, name) : undefined;
    return {
      name,
      project: subject?.project ?? null,
      branch: (subject && context.index?.view(name)?.head.branch) ?? null,
      owner: subject?.owner ?? "",
      stamp: null,
      deletes: [],
      storedData: [],
      warnings: [],
      requested: NO_RESOURCES,
      refusal: error.message,
    };
  }
}

function named<List extends { items: Named[] }>(list: List): List {
  return { ...list, items: withOwnNames(list.items) };
}

export const cleanupMethods = {
  queue,
  staleCount,
  async reviewBulk(context, { type, names }) {
    const distinct = [...new Set(names)];
    const refusals = await inParallel(distinct, (name) => refusedReview(context, type, name));
    const { items } = await review(context, { type, names: distinct.filter((_, position) => !refusals[position]) });
    return named({
      items: distinct.flatMap((name, position) => refusals[position] ?? items.filter((item) => item.name === name)),
    });
  },
  startBulk: (context, request) => startBulk(context, request).then(named),
  bulkAction: (context, id) => bulkAction(context, id).then(named),
  bulkActions,
  stopBulk: (context, id) => stopBulk(context, id).then(named),
} satisfies Partial<Methods>;
