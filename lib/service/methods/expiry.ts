import { approveEverywhere, cleanUpEverywhere, expiryEverywhere } from "@/lib/controllers/environments/across-clusters";
import type { Lifetime } from "@/lib/model/expiry";
import { standingHold } from "@/lib/model/held";
import type { Context } from "@/lib/operations/context";
import { hold, release } from "@/lib/operations/lifetime/holds";
import { extend, visit } from "@/lib/operations/lifetime/lifetime";
import { visibilityFilter } from "@/lib/operations/permit";
import { listActivity } from "@/lib/queries/activity-list";
import { withOwnNames } from "@/lib/sources/names";
import type { RecordHead } from "@/lib/store/record";
import { settleUnmanagedTeardowns } from "@/lib/unmanaged/outcome";
import type { Methods } from "./methods";

function lifetimeOf({ clock }: Context, head: RecordHead): Lifetime {
  return {
    name: head.name,
    expiresAt: head.expiresAt,
    hold: standingHold(head, clock.now()) ?? null,
    pin: head.pin ?? null,
    sleeping: head.intent === "sleeping",
  };
}

export const expiryMethods = {
  visit,
  extend: async (context, name, request) => lifetimeOf(context, await extend(context, name, request)),
  hold: async (context, name, request) => lifetimeOf(context, await hold(context, name, request)),
  release: async (context, name, request) => lifetimeOf(context, await release(context, name, request)),
  async expiry(context) {
    const overview = await expiryEverywhere(context);
    const brake = overview.brake && { ...overview.brake, items: withOwnNames(overview.brake.items) };
    const ending = withOwnNames(overview.ending);
    const isVisible = visibilityFilter(context.actor);
    if (!isVisible) return { brake, ending };
    const items = brake?.items.filter(isVisible) ?? [];
    // The real causes count every project's environments.
    const causes = ["Unusually many environments were due at once."];
    return { brake: brake && items.length > 0 ? { ...brake, items, causes } : null, ending: ending.filter(isVisible) };
  },
  expiryPass: cleanUpEverywhere,
  approveBrake: approveEverywhere,
  async activity(context, query) {
    // An account that may only read still gets its answer.
    await settleUnmanagedTeardowns(context).catch(() => undefined);
    return listActivity(context, query);
  },
} satisfies Partial<Methods>;
