import { componentsOf } from "@/lib/config/components";
import {
  callsForLaunch,
  endedRepositories,
  endedRequest,
  liveRecords,
  requestsIn,
  type BranchFacts,
  type ComponentFacts,
  type RepositoryFacts,
} from "@/lib/controllers/rules/branch-facts";
import { isMove, mayRunOldImage } from "@/lib/controllers/rules/commits";
import type { Component } from "@/lib/model/component";
import { allComponents } from "@/lib/model/component-commits";
import { forkRepository } from "@/lib/model/forge";
import { componentTip } from "@/lib/operations/component-tips";
import type { Context } from "@/lib/operations/context";
import { noteKey } from "@/lib/sources/names";
import { blankNote, lastEnd, longLivedReason, type BranchNote } from "@/lib/store/branch-note";
import type { RecordHead } from "@/lib/store/record";
import { whyLongLived } from "./long-lived";
import { needsNoPipeline } from "./no-pipeline";
import { pipelineFacts } from "./pipeline-facts";
import type { ProjectForge } from "./project-forge";

/** The pipelines that one pass has asked about, since many environments follow the same fallback. */
export type AskedPipelines = Map<string, ReturnType<typeof pipelineFacts>>;

/** The note, saying whether the branch's request has ended and at which commit that was first seen. */
export async function withEnding(
  context: Context,
  forge: ProjectForge,
  { note, tip, gone }: RepositoryFacts,
  live: RecordHead[],
): Promise<BranchNote> {
  const own = componentsOf(forge.project).filter(({ repository }) => repository === forge.repository);
  // An override may stand in the branch's place, and a record from before the components runs the source's.
  const isOnBranch = ({ name, origin }: Component): boolean =>
    own.some((each) => each.name === name) && (origin === "branch" || (origin === "override" && !note.ended));
  const runsBranch = (record: RecordHead): boolean =>
    record.components ? allComponents(record).some(isOnBranch) : note.repository === undefined;
  const [newest] = note.requests;
  // A branch that was left behind by its request does not join later, unless somebody has launched it on purpose.
  const isLeftBehind =
    newest !== undefined && newest.state !== "open" && newest.commit === tip && !live.some(runsBranch);
  const isOver = isLeftBehind || live.some((record) => endedRequest(note, record));
  const endedAt = lastEnd(note);
  if (!isOver || longLivedReason(note)) return { ...note, ended: undefined };
  if (note.ended?.endedAt === endedAt) return note;
  const reason = !gone && (await forge.attempt("branches", () => whyLongLived(context, forge, note.branch)));
  if (reason === false) return { ...note, ended: { commit: tip ?? "", endedAt } };
  return { ...note, ended: undefined, ...(reason && { longLived: { reason, endedAt } }) };
}

/** What the components of each environment follow. A pipeline is asked about only where a decision rests on it. */
export async function readComponents(
  context: Context,
  forges: ProjectForge[],
  facts: BranchFacts,
  { fresh, asked }: { fresh: boolean; asked: AskedPipelines },
): Promise<BranchFacts["components"]> {
  const { projects, store } = context;
  const { project, branch } = facts.note;
  const ended = endedRepositories(facts);

  async function ofRepository(forge: ProjectForge, index: number, record?: RecordHead): Promise<ComponentFacts[]> {
    const { repository, config } = forge;
    const { note, tip: ownTip, answered } = facts.repositories?.[index] ?? {};
    if (!note || !answered) return [];
    const ofFork = forkRepository(branch) === repository.name && ownTip;
    const found: ComponentFacts[] = [];
    for (const component of componentsOf(forge.project).filter((each) => each.repository === repository)) {
      const { name, paths } = component;
      const isSet = allComponents(record).some((each) => each.name === name && each.origin === "override");
      const tip =
        ofFork && !isSet
          ? { branch, origin: "branch" as const, head: ofFork }
          : componentTip(projects, component, { ...record, branch, ended });
      if (!tip) continue;
      const { head } = tip;
      // If Git cannot say, the deploy finds out why.
      const commit = paths
        ? await projects
            .git(repository)
            .lastTouching(head, paths)
            .catch(() => head)
        : head;
      const one: ComponentFacts = { ...tip, name, commit, repository: note.repository, deployOn: config.deployOn };
      const matters = config.deployOn === "pipeline" && (isMove(record, one) || mayRunOldImage(record, one));
      const key = `${repository.name} ${tip.branch} ${head}`;
      if (matters && !asked.has(key)) {
        const noted =
          tip.branch === branch
            ? note
            : forge.api
              ? undefined
              : store.branchNotes.read(noteKey(project, tip.branch, repository.name));
        const blank = blankNote(project, tip.branch, repository.name);
        asked.set(
          key,
          Promise.resolve(noted).then((known) => pipelineFacts(context, forge, known ?? blank, head, fresh)),
        );
      }
      const heard = matters ? await asked.get(key) : undefined;
      found.push(heard?.noPipeline && needsNoPipeline(forge) ? { ...one, deployOn: "push" } : { ...one, ...heard });
    }
    return found;
  }

  const live = liveRecords(facts);
  const mayLaunch =
    !live.some(({ name }) => name === facts.name) &&
    requestsIn(facts).some((each) => callsForLaunch(facts.config, each));
  const followers = facts.config.deployOn === "manual" ? [] : live.filter(({ uploaded }) => !uploaded);
  const entries = [...followers, ...(mayLaunch ? [undefined] : [])].map(async (record) => {
    const all = await Promise.all(forges.map((forge, index) => ofRepository(forge, index, record)));
    return [record?.name ?? facts.name, all.flat()] as const;
  });
  return new Map(await Promise.all(entries));
}
