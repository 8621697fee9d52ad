import type { Context } from "@/lib/operations/context";
import { leftUnfinished } from "@/lib/operations/records";
import type { Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { storeIntent } from "@/lib/operations/runner/record";
import { keyOf } from "@/lib/kube/object";
import type { Operation } from "@/lib/model/operation";
import { objectLabel } from "@/lib/model/plan";
import { isSameJson } from "@/lib/store/document";
import type { EnvironmentRecord } from "@/lib/store/record";
import { refuseUnlessClear } from "./consent";
import { plannedDeploy } from "./deploy";
import type { Draft } from "./draft";
import { patchesOf, pendingWrites } from "./intent";
import { draftDeploy } from "./plan";

/** `--adopt-selector` needs no consent for each object, so the inventory says which ones were meant. */
function refuseNewcomers({ decisions, removals, target }: Draft, operation: Operation): void {
  const taken = [...decisions, ...removals].filter(({ action }) => action === "adopt" || action === "delete");
  const newcomer = taken.find(({ ref, live }) => {
    const entry = target.stack.inventory.get(keyOf(ref));
    return !entry || (entry.uid !== undefined && entry.uid !== live?.metadata.uid);
  });
  if (newcomer) throw leftUnfinished(operation, `its plan did not have the ${objectLabel(newcomer.ref)} of today`);
}

/** Plans the stored revision again, and never the branch, which may have moved on. */
export async function planResumedDeploy(
  context: Context,
  journal: Journal,
  { name, revision, resumption }: EnvironmentRecord,
  operation: Operation,
): Promise<Planned> {
  const draft = await draftDeploy(context, { name, revision, options: resumption?.options }, journal, {
    resumes: true,
  });
  refuseUnlessClear(draft.plan, undefined);
  refuseNewcomers(draft, operation);
  return plannedDeploy(draft, journal, operation, async (locked) => {
    const { record, previous } = draft.target;
    const patches = patchesOf(draft);
    if (record && previous && !isSameJson(patches, previous.patches))
      await locked.store.writeRevision(record, { ...previous, patches });
    return storeIntent(locked, operation, (current) => ({
      ...current,
      ...pendingWrites(draft),
      rollout: { ...current.rollout, startedAt: journal.time() },
    }));
  });
}
