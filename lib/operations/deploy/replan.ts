import type { Context } from "@/lib/operations/context";
import type { Journal } from "@/lib/operations/runner/journal";
import { keyOf } from "@/lib/kube/object";
import { OffshootError, refuse } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import type { DeployOptions } from "@/lib/model/request";
import { isSameJson } from "@/lib/store/document";
import type { EnvironmentRecord } from "@/lib/store/record";
import { awaitImages } from "./await-images";
import { refuseUnlessClear } from "./consent";
import type { Draft } from "./draft";
import { consentsOf, pendingWrites } from "./intent";
import { patchesOf } from "./next-revision";
import { draftDeploy } from "./plan";
import { toStored } from "./stored-manifest";

/**
 * An object that a second plan would adopt or delete, and the first did not. `--adopt-selector` needs no consent for
 * each object, so the inventory says which ones were meant.
 */
export function newcomerOf({ decisions, removals, target }: Draft): string | undefined {
  const taken = [...decisions, ...removals].filter(({ action }) => action === "adopt" || action === "delete");
  const newcomer = taken.find(({ ref, live }) => {
    const entry = target.stack.inventory.get(keyOf(ref));
    return !entry || (entry.uid !== undefined && entry.uid !== live?.metadata.uid);
  });
  return newcomer && objectLabel(newcomer.ref);
}

/** Brings the stored revision up to its second plan, and gives what the record is to say. The rollout starts now. */
export async function storeReplanned(
  { store }: Context,
  draft: Draft,
  journal: Journal,
  { withImages = false } = {},
): Promise<(record: EnvironmentRecord) => EnvironmentRecord> {
  const { record, previous } = draft.target;
  const manifests = draft.desired.map(({ manifest }) => toStored(manifest));
  const images = withImages && { ...draft.images, manifests, installOnly: draft.installOnly.map(toStored) };
  const patches = patchesOf(draft);
  if (record && previous && (images || !isSameJson(patches, previous.patches)))
    await store.revisions.write(record.name, { ...previous, ...images, patches });
  return (current) => ({
    ...current,
    ...pendingWrites(draft),
    rollout: { ...current.rollout, startedAt: journal.time() },
  });
}

/**
 * The draft to carry out. If it awaits images, that is a second plan of its stored revision, with their digests and
 * against the cluster as it is by then. It is held to the first one's consents.
 */
export async function afterImages(
  acting: Context,
  draft: Draft,
  options: DeployOptions,
  { name, revision, rollout, deployedAt }: EnvironmentRecord,
  journal: Journal,
): Promise<Draft> {
  if (!draft.images.awaited) return draft;
  const deadline = Date.parse(deployedAt) + rollout.policy.waitForImageMs;
  const { arrived, problems } = await awaitImages(acting, draft, deadline, journal);
  if (problems[0]) {
    const { code, message, fix } = problems[0];
    throw new OffshootError({ class: "not-found", code, message, fix, problems });
  }
  const resumes = { consents: consentsOf(draft), arrived };
  const second = await draftDeploy(
    acting,
    { name, revision, options },
    { note: () => undefined },
    { purpose: "resume", ...resumes },
  );
  refuseUnlessClear(second.plan, undefined);
  const newcomer = newcomerOf(second);
  if (newcomer) {
    const message = `Nothing was changed. ${newcomer} appeared during the wait for an image, and was not in the plan.`;
    refuse("conflict", "stale-plan", message, "Look at the new plan, and deploy again.");
  }
  await acting.store.update(name, await storeReplanned(acting, second, journal, { withImages: true }));
  return second;
}
