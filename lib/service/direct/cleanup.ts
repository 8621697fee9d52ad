import { bulkAction, bulkActions, startBulk, stopBulk } from "@/lib/controllers/bulk/bulk";
import { review } from "@/lib/controllers/bulk/review";
import { listWithUnmanaged, unmanagedObject, unmanagedStatus } from "@/lib/unmanaged/queries";
import { draftOther } from "@/lib/unmanaged/plan";
import { surveyOf } from "@/lib/unmanaged/survey";
import { queue, staleCount } from "@/lib/controllers/stale/queue";
import type { Context } from "@/lib/operations/context";
import { liveObject } from "@/lib/queries/object";
import { status } from "@/lib/operations/status";
import { planTeardown } from "@/lib/operations/teardown/teardown";
import type { Cleaning } from "@/lib/model/cleanup";
import { originOf } from "@/lib/model/names";
import type { Offshoot } from "@/lib/model/service";
import { findOperation } from "./find-operation";

const hasRecord = (name: string): boolean => originOf(name) === "managed";

/** The queue and bulk actions, and the calls that also take an environment without a record. */
export function directCleanup(
  context: Context,
): Cleaning & Pick<Offshoot, "list" | "status" | "object" | "planTeardown" | "operation"> {
  return {
    list: (query) => listWithUnmanaged(context, query),
    status: (name) => (hasRecord(name) ? status(context, name) : unmanagedStatus(context, name)),
    object: (name, ref) => (hasRecord(name) ? liveObject(context, name, ref) : unmanagedObject(context, name, ref)),
    planTeardown: async (name) =>
      hasRecord(name) ? planTeardown(context, name) : (await draftOther(context, name)).plan,
    operation: async (id) => surveyOf(context)?.operations.get(id) ?? findOperation(context, id),

    queue: (query) => queue(context, query),
    staleCount: () => staleCount(context),
    reviewBulk: (request) => review(context, request),
    startBulk: (request) => startBulk(context, request),
    bulkAction: (id) => bulkAction(context, id),
    bulkActions: () => bulkActions(context),
    stopBulk: (id) => stopBulk(context, id),
  };
}
