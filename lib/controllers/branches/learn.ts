import { hasComponents } from "@/lib/config/components";
import type { Context } from "@/lib/operations/context";
import { branchOf, forkNumber } from "@/lib/model/forge";
import { blankNote, type BranchNote, type KnownRequest } from "@/lib/store/branch-note";
import type { Delivery } from "@/lib/forges/forge";
import { checkNamed, NOT_STARTED, pipelineVerdict, withReport } from "@/lib/forges/verdict";
import { triggered, type Workflow } from "@/lib/forges/workflows";
import { noteKey } from "@/lib/sources/names";
import { PIPELINE_FILES } from "./no-pipeline";
import type { ProjectForge } from "./project-forge";
import { isLate, withRequest } from "./requests";

/** What a delivery says of a commit's pipeline, and what Git says of that commit. */
interface PipelineNews {
  commit: string;
  /** The branch's newest commit. */
  tip: string | undefined;
  report: Delivery["pipeline"];
  /** Absent if the commit's files could not be read. */
  workflows: Workflow[] | undefined;
}

/** The branches whose newest commit this is, first those with an open request. A commit status names no branch. */
export async function branchesAt({ projects }: Context, forge: ProjectForge, commit: string): Promise<string[]> {
  await projects.refresh(forge.repository).catch(() => undefined);
  const rows = await projects.branches(forge.repository, commit).catch(() => []);
  const names = rows.filter((row) => row.commit === commit).map(({ name }) => name);
  const requested = [...forge.open.values()]
    .filter((request) => (request.fork ? request.commit === commit : names.includes(request.sourceBranch)))
    .map(branchOf);
  return [...new Set([...requested, ...names])];
}

async function pipelineNews(
  { projects }: Context,
  forge: ProjectForge,
  branch: string,
  { pipeline: report, request }: Delivery,
): Promise<PipelineNews | undefined> {
  const { repository } = forge;
  if (report) await projects.refresh(repository).catch(() => undefined);
  const tip = forkNumber(branch) ? forge.openOn(branch)[0]?.commit : projects.latestCommit(repository, branch);
  let commit = report?.commit ?? request?.commit;
  if (!commit) return undefined;
  if (report?.mayBeMergedResult && commit !== tip) {
    // GitLab's merge has the target as its first parent, and the branch as its second.
    const [, merged] = await projects.parentsOf(repository, commit).catch(() => []);
    commit = merged !== undefined && merged === tip ? merged : commit;
  }
  const workflows = await projects
    .git(repository)
    .readFiles({ branch, commit }, PIPELINE_FILES, async (folder) => forge.forge?.workflows(folder))
    .catch(() => undefined);
  return { commit, tip, report, workflows };
}

/** A request that opens can call for further workflows, so its delivery has the verdict reached anew too. */
function judged(note: BranchNote, news: PipelineNews, required: string[] | undefined): BranchNote["pipeline"] {
  const { commit, tip, report, workflows } = news;
  const before = note.pipeline?.commit === commit ? note.pipeline : undefined;
  // A late word about an older commit must not displace that about the newest.
  const displaces = !before && tip !== undefined && note.pipeline?.commit === tip;
  if (displaces || (!before?.reports && (!report || before?.state === "built"))) return note.pipeline;

  const reports = report ? withReport(before?.reports ?? [], report) : (before?.reports ?? []);
  const request = note.requests.find(({ state }) => state === "open");
  const trigger = { pushedTo: forkNumber(note.branch) ? undefined : note.branch, request };
  const expected = required?.map(checkNamed) ?? (workflows && triggered(workflows, trigger).yes);
  const verdict = pipelineVerdict(reports, expected);
  const unsure = verdict.state === "built" && !expected && before?.state !== "built";
  return { ...(unsure ? NOT_STARTED : verdict), commit, reports };
}

function withKnownLabels(request: KnownRequest, { requests }: BranchNote): KnownRequest {
  return { ...request, labels: requests.find(({ number }) => number === request.number)?.labels ?? [] };
}

/** Keeps a delivery's word for when the forge cannot be asked. With a token, only the forge's API tells of pipelines. */
export async function learn(context: Context, forge: ProjectForge, branch: string, delivery: Delivery): Promise<void> {
  const { project, repository, config } = forge;
  const { request, reopened = false, labelsUnknown, deleted } = delivery;
  if (delivery.pipeline && hasComponents(project)) forge.forgetPipeline({ branch, commit: delivery.pipeline.commit });
  const news =
    !forge.api && config.deployOn === "pipeline" ? await pipelineNews(context, forge, branch, delivery) : undefined;
  if (!request && !deleted && !news) return;
  let note: BranchNote | undefined;
  // A pipeline may end before its request is opened, so it gets a note where there is none yet.
  await context.store.branchNotes.update(
    noteKey(project.name, branch, repository.name),
    (before = blankNote(project.name, branch, repository.name)) => {
      const current = request && !isLate(before.requests, request, reopened);
      note = {
        ...before,
        ...(current && {
          requests: withRequest(
            before.requests,
            labelsUnknown ? withKnownLabels(request, before) : request,
            context.clock.now(),
          ),
        }),
        // What the remote was seen to have counts for more than a delivery, which may be late.
        ...(deleted && { kind: before.kind ?? "branch" }),
      };
      return news ? { ...note, pipeline: judged(note, news, config.requiredChecks) } : note;
    },
  );
  for (const known of note?.requests ?? []) if (known.number === request?.number) forge.heard(known);
}
