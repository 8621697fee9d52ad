import type { Context } from "@/lib/operations/context";
import { leftUnfinished } from "@/lib/operations/records";
import type { Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { storeIntent } from "@/lib/operations/runner/record";
import type { Operation } from "@/lib/model/operation";
import type { EnvironmentRecord } from "@/lib/store/record";
import { refuseUnlessClear } from "./consent";
import { plannedDeploy } from "./deploy";
import { draftDeploy } from "./plan";
import { newcomerOf, storeReplanned } from "./replan";

/** Plans the stored revision again, and never the branch, which may have moved on. */
export async function planResumedDeploy(
  context: Context,
  journal: Journal,
  { name, revision, resumption }: EnvironmentRecord,
  operation: Operation,
): Promise<Planned> {
  const { options = {}, consents = [] } = resumption ?? {};
  const draft = await draftDeploy(context, { name, revision, options }, journal, { purpose: "resume", consents });
  refuseUnlessClear(draft.plan, undefined);
  const newcomer = newcomerOf(draft);
  if (newcomer) throw leftUnfinished(operation, `its plan did not have the ${newcomer} of today`);
  return plannedDeploy(draft, options, journal, operation, async (locked) =>
    storeIntent(locked, operation, await storeReplanned(locked, draft, journal)),
  );
}
