import { currentHeads, expiryOverview, expiryPass, findTasks } from "@/lib/controllers/expiry/pass";
import type { Context } from "@/lib/operations/context";
import { listActivity } from "@/lib/queries/activity-list";
import { approveBrake } from "@/lib/controllers/brake";
import { hold, release } from "@/lib/operations/lifetime/holds";
import { extend } from "@/lib/operations/lifetime/lifetime";
import type { Lifetime } from "@/lib/model/expiry";
import type { ExpiryService } from "@/lib/model/expiry-service";
import { standingHold } from "@/lib/model/held";
import type { RecordHead } from "@/lib/store/record";

export function directExpiry(context: Context): ExpiryService {
  const lifetimeOf = (head: RecordHead): Lifetime => ({
    name: head.name,
    expiresAt: head.expiresAt,
    hold: standingHold(head, context.clock.now()) ?? null,
    pin: head.pin ?? null,
    sleeping: head.intent === "sleeping",
  });
  return {
    extend: (name, request) => extend(context, name, request).then(lifetimeOf),
    hold: (name, request) => hold(context, name, request).then(lifetimeOf),
    release: (name, request) => release(context, name, request).then(lifetimeOf),
    expiry: () => expiryOverview(context),
    expiryPass: (request) => expiryPass(context, request),
    async approveBrake(digest) {
      // A dry run shows a brake without setting it, and only one that is set can be approved.
      await findTasks(context, await currentHeads(context), false);
      await approveBrake(context, digest);
    },
    activity: (query) => listActivity(context, query),
  };
}
