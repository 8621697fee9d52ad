import { componentsOf, hasComponents, repositoriesOf } from "@/lib/config/components";
import type { Context } from "@/lib/operations/context";
import { podTemplatePath } from "@/lib/kube/kinds";
import { annotationKeys } from "@/lib/kube/labels";
import { labelOf } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import { allComponents, headOf, runsCommit } from "@/lib/model/component-commits";
import type { Pending } from "@/lib/model/forge";
import type { DeployRequest } from "@/lib/model/request";
import { within } from "@/lib/model/waiting";
import { componentTip, refreshRepositories } from "@/lib/operations/component-tips";
import { environmentName, noteKey } from "@/lib/sources/names";
import {
  commitsPassedOver,
  openRequestOf,
  shownRequests,
  type BranchNote,
  type Following,
} from "@/lib/store/branch-note";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Draft } from "./draft";

const MOST_NAMED = 10;
const REMOTE_WAIT_MS = 2000;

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

/** By component: its branch's newest commit, if a person is deploying another. */
async function componentsPassedOver(
  { projects, actor }: Context,
  { target: { project, branch, record }, rendered }: Draft,
  ended: string[],
): Promise<Following["componentsPassedOver"]> {
  if (!project?.forge || !hasComponents(project)) return undefined;
  const isRollback = rendered.rollbackOf !== undefined;
  // A repository that does not answer must not hold a rollback up.
  if (isRollback)
    await within(
      REMOTE_WAIT_MS,
      refreshRepositories(projects, project).catch(() => undefined),
    );
  const { componentsPassedOver: before, componentsPending: pending } = record?.following ?? {};
  const entries = componentsOf(project).flatMap((component) => {
    const { name } = component;
    const [was, now] = [record, rendered].map((each) => allComponents(each).find((one) => one.name === name));
    const runs = now && headOf(now);
    // A revision from before a component was added passes that over, or the component would undo the rollback.
    if (!isRollback && (was && headOf(was)) === runs) return before?.[name] ? [[name, before[name]]] : [];
    const tip =
      componentTip(projects, component, { ...rendered, branch, ended })?.head ??
      pending?.[name]?.commit ??
      (isRollback && was ? headOf(was) : undefined);
    const isChosen = !actor.unattended || commitsPassedOver(record?.following).includes(tip ?? "");
    return tip && tip !== runs && isChosen ? [[name, tip]] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The branch's note in each of the project's repositories. */
export async function readBranchNotes(
  { store }: Context,
  { project, branch }: Draft["target"],
): Promise<(BranchNote | undefined)[]> {
  if (!project?.forge || !branch || !("git" in project.source)) return [];
  return Promise.all(
    repositoriesOf(project).map(({ name }) => store.branchNotes.read(noteKey(project.name, branch, name))),
  );
}

/** What a deploy writes into the record about its branch, and who owns the environment if it is a launch. */
export async function followingOf(
  context: Context,
  request: DeployRequest,
  draft: Draft,
  notes: (BranchNote | undefined)[],
): Promise<{ owner?: string; next(old: EnvironmentRecord | undefined): Following | undefined }> {
  const { project, branch, record, stack } = draft.target;
  const { components, uploaded } = draft.rendered;
  if (!project) return { next: (old) => old?.following };
  if (!branch || !("git" in project.source)) return { next: () => undefined };

  const key = environmentName(project, branch);
  const [note] = notes;
  const requests = notes.flatMap((each) => openRequestOf(each) ?? []);
  const ended = repositoriesOf(project).flatMap((repository, index) => {
    const commit = notes[index]?.ended?.commit;
    return commit && commit === context.projects.latestCommit(repository, branch) ? repository.name : [];
  });
  const owner = !record && stack.name === key ? note?.owner : undefined;
  const skipped = components ? undefined : await passedOver(context, request, draft);
  const skippedByComponent = await componentsPassedOver(context, draft, ended);
  const isSettled = ({ commit: id }: Pending): boolean =>
    runsCommit(draft.rendered, id) || [skipped, ...Object.values(skippedByComponent ?? {})].includes(id);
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
    owner: owner || (context.actor.machine && requests[0]?.author) || undefined,
    next(old) {
      const before = (old?.branch === branch && old.following) || {};
      const { pending, componentsPending = {}, automatic = owner !== undefined } = before;
      const waiting = Object.entries(componentsPending).filter(([, each]) => !isSettled(each));
      return {
        request: requests[0],
        pending: pending && isSettled(pending) ? undefined : pending,
        ...(components && {
          requests: shownRequests(
            notes.flatMap((each) => each ?? []),
            before,
          ),
          componentsPending: Object.fromEntries(waiting),
          ended,
        }),
        passedOver: skipped,
        ...(skippedByComponent && { componentsPassedOver: skippedByComponent }),
        automatic,
        movingTags,
        unguarded: project.forge?.deployOn !== "pipeline",
      };
    },
  };
}
