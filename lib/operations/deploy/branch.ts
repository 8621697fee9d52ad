import type { Context } from "@/lib/operations/context";
import { podTemplatePath } from "@/lib/kube/kinds";
import { annotationKeys } from "@/lib/kube/labels";
import { labelOf } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import type { DeployRequest } from "@/lib/model/request";
import { environmentName } from "@/lib/sources/names";
import { openRequestOf, type Following } from "@/lib/store/branch-note";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Draft } from "./draft";

const MOST_NAMED = 10;

/** The branch's newest commit, if a person is deploying another. */
async function passedOver(context: Context, request: DeployRequest, draft: Draft): Promise<string | undefined> {
  const { project, branch, record } = draft.target;
  const { commit, rollbackOf } = draft.rendered;
  if (!project?.forge || !branch || context.actor.unattended) return undefined;
  // A reset or a change of parameters chooses no commit, so a push that is on its way still comes.
  if (commit === record?.commit && rollbackOf === undefined) return record.following?.passedOver;
  if (!request.commit && rollbackOf === undefined) return undefined;
  await context.projects.refresh(project).catch(() => undefined);
  const tip = context.projects.latestCommit(project, branch) ?? record?.following?.pending?.commit;
  return tip === commit ? undefined : tip;
}

/** What a deploy writes into the record about its branch, and who owns the environment if it is a launch. */
export async function followingOf(
  context: Context,
  request: DeployRequest,
  draft: Draft,
): Promise<{ owner?: string; next(old: EnvironmentRecord | undefined): Following | undefined }> {
  const { project, branch, record, stack } = draft.target;
  const { commit, uploaded } = draft.rendered;
  if (!project) return { next: (old) => old?.following };
  if (!branch || !("git" in project.source)) return { next: () => undefined };

  const key = environmentName(project, branch);
  const note = project.forge && (await context.store.branchNotes.read(key));
  const owner = !record && stack.name === key ? note?.owner : undefined;
  const skipped = await passedOver(context, request, draft);
  // Manifests are uploaded by a pipeline, after it has pushed its image.
  const movingTags = (uploaded ? [] : draft.desired)
    .filter(
      ({ manifest, object }) =>
        manifest.pinned ??
        textAt(object, [...(podTemplatePath(object) ?? []), "metadata", "annotations", annotationKeys.commitStamp]),
    )
    .map(({ object }) => labelOf(object))
    .slice(0, MOST_NAMED);
  return {
    // A pipeline launches on behalf of the author of the request.
    owner: owner || (context.actor.machine && openRequestOf(note)?.author) || undefined,
    next(old) {
      const { pending, automatic = owner !== undefined } = (old?.branch === branch && old.following) || {};
      return {
        request: openRequestOf(note),
        pending: pending?.commit === commit || pending?.commit === skipped ? undefined : pending,
        passedOver: skipped,
        automatic,
        movingTags,
        unguarded: project.forge?.deployOn !== "pipeline",
      };
    },
  };
}
