import { readBulk } from "@/lib/controllers/bulk/stored";
import type { Context } from "@/lib/operations/context";
import { actorMay, demand, EVERYWHERE, sightOf } from "@/lib/operations/permit";
import { NO_RESOURCES } from "@/lib/model/amounts";
import { bulkDeed, type BulkType, type Reviewed } from "@/lib/model/bulk";
import { isOffshootError } from "@/lib/model/error";
import { inParallel } from "@/lib/stack/concurrency";
import { demandSomewhere, everywhere, keepsToSight, permit, subjectOf, type Rules } from "./rule";

/** Undefined if the caller may. One that they may not see gets the words of one that does not exist. */
async function refused(context: Context, type: BulkType, name: string): Promise<Reviewed | undefined> {
  try {
    await permit(context, bulkDeed(type, name), name);
    return undefined;
  } catch (error) {
    if (!isOffshootError(error) || error.class === "unavailable") throw error;
    const subject = error.class === "forbidden" ? await subjectOf(context, name) : undefined;
    const branch = (subject && context.index?.view(name)?.head.branch) ?? null;
    const about = { name, project: subject?.project ?? null, branch, owner: subject?.owner ?? "" };
    const nothing = { stamp: null, deletes: [], storedData: [], warnings: [], requested: NO_RESOURCES };
    return { ...about, ...nothing, refusal: error.message };
  }
}

export const cleaningRules = {
  async expiry({ context, inner }) {
    const { brake, ending } = await inner.expiry();
    const sees = sightOf(context.actor);
    if (!sees) return { brake, ending };
    const items = brake?.items.filter(sees) ?? [];
    // The causes count every project's environments.
    const causes = ["Unusually many environments were due at once."];
    return { brake: brake && items.length > 0 ? { ...brake, items, causes } : null, ending: ending.filter(sees) };
  },
  expiryPass: everywhere("expiryPass", "cleanUp"),
  approveBrake: everywhere("approveBrake", "approveBrake"),

  queue: keepsToSight("queue"),
  staleCount: keepsToSight("staleCount"),
  bulkAction: keepsToSight("bulkAction"),
  bulkActions: keepsToSight("bulkActions"),
  async reviewBulk({ context, inner }, { type, names }) {
    demandSomewhere(context.actor, "redeploy");
    const distinct = [...new Set(names)];
    const refusals = await inParallel(distinct, (name) => refused(context, type, name));
    const allowed = distinct.filter((_, position) => !refusals[position]);
    const { items } = allowed.length > 0 ? await inner.reviewBulk({ type, names: allowed }) : { items: [] };
    return {
      items: distinct.flatMap((name, position) => refusals[position] ?? items.filter((item) => item.name === name)),
    };
  },
  async startBulk({ context, inner }, request) {
    await inParallel(request.items, ({ name }) => permit(context, bulkDeed(request.type, name), name));
    return inner.startBulk(request);
  },
  async stopBulk({ context, inner }, id) {
    const { actor } = context;
    const seen = await inner.bulkAction(id);
    if (seen.actor !== actor.name) {
      const { items } = await readBulk(context, id);
      // The refusal may name only a project that the caller can see.
      for (const item of items) demand(actor, "cleanUp", actorMay(actor, "read", item) ? item : EVERYWHERE);
    }
    return inner.stopBulk(id);
  },
} satisfies Partial<Rules>;
