import { z } from "zod";
import type { Pipeline } from "@/lib/model/forge";
import type { CheckReport } from "@/lib/store/branch-note";
import { CommitId, STATUS_PREFIX, Time, type PipelineSubject } from "./forge";
import { unlessRefused, type Rest } from "./rest";
import { checkNamed, hasReportOf, isSignOff, NOT_STARTED, REGISTRATION_MS, pipelineVerdict } from "./verdict";
import {
  isWorkflowFile,
  MOST_WORKFLOWS,
  parseWorkflow,
  triggered,
  type Workflow,
  type WorkflowLayout,
} from "./workflows";

/** `startedAt` is in milliseconds. */
export type TimedReport = CheckReport & { startedAt?: number };

/** A repository on a forge whose checks each report by themselves, as on GitHub and Gitea. */
export interface CheckSource {
  rest: Rest;
  /** The repository's path in the API. */
  root: string;
  layout: WorkflowLayout;
  /** `forge.requiredChecks`. */
  required: string[] | undefined;
  /** Whether the forge runs this repository's workflows at all. */
  runsWorkflows(): Promise<boolean>;
  /** A commit's checks that come from other systems than the forge's workflows. */
  otherChecks(commit: string): Promise<CheckReport[]>;
}

const Folder = z.array(z.object({ name: z.string(), sha: z.string(), type: z.string(), size: z.number() })).catch([]);
const Blob = z.object({ content: z.string().nullish() });
const Switches = z.object({ workflows: z.array(z.object({ path: z.string(), state: z.string() })).nullish() });
const Request = z.object({
  created_at: Time,
  base: z.object({ ref: z.string(), sha: CommitId.optional().catch(undefined) }),
});
const Commit = z.object({ parents: z.array(z.object({ sha: CommitId })).catch([]) });
const History = z.array(z.object({ context: z.string(), created_at: Time }));

/** A token need not have the right to any of what is read here. */
const absent = unlessRefused(403, 404);

async function activeWorkflows({ rest, root, layout }: CheckSource, commit: string): Promise<Workflow[]> {
  for (const folder of layout.folders) {
    const entries = (await rest.get(`${root}/contents/${folder}?ref=${commit}`, Folder).catch(absent)) ?? [];
    if (entries.length === 0) continue;
    const switches =
      (await rest.get(`${root}/actions/workflows?per_page=100`, Switches).catch(absent))?.workflows ?? [];
    const disabled = switches.filter(({ state }) => state !== "active").map(({ path }) => path);
    const files = entries
      .filter(({ name, type, size }) => type === "file" && isWorkflowFile(name, size))
      .filter(({ name }) => !disabled.includes(`${folder}/${name}`));
    const read = files.slice(0, MOST_WORKFLOWS).map(async ({ name, sha }) => {
      const { content } = await rest.get(`${root}/git/blobs/${encodeURIComponent(sha)}`, Blob);
      return parseWorkflow(layout, `${folder}/${name}`, Buffer.from(content ?? "", "base64").toString());
    });
    return (await Promise.all(read)).flat();
  }
  return [];
}

/** The other systems that reported on the commit before this one, or else on the branch that it is to be merged into. */
async function usualChecks(source: CheckSource, commit: string, target: string | undefined): Promise<string[]> {
  const found = await source.rest.get(`${source.root}/git/commits/${commit}`, Commit).catch(absent);
  for (const earlier of new Set([found?.parents[0]?.sha, target])) {
    const names = (earlier ? await source.otherChecks(earlier) : []).map(({ name }) => name);
    if (!names.every(isSignOff)) return names.filter((name) => !isSignOff(name));
  }
  return [];
}

/** A commit status has the time of its last change, so its start is in the commit's history of statuses. */
async function firstReportAt({ rest, root }: CheckSource, commit: string, reports: TimedReport[]): Promise<number> {
  const history = (await rest.list(`${root}/commits/${commit}/statuses`, {}, History).catch(absent)) ?? [];
  const times = [
    ...history.filter(({ context }) => !context.startsWith(STATUS_PREFIX)).map(({ created_at: time }) => time),
    ...reports.map(({ startedAt }) => startedAt),
  ];
  return Math.min(rest.clock.now(), ...times.filter((time) => time !== undefined));
}

/**
 * The verdict on a commit. That all of its checks have passed says nothing of those that have yet to register, so it
 * waits for one of the workflows that must run, and for a while for all that may run or that ran on the commit before.
 */
export async function judge(
  source: CheckSource,
  { commit, branch, request }: PipelineSubject,
  reports: TimedReport[],
): Promise<Pipeline> {
  const { rest, root, required } = source;
  const verdict = pipelineVerdict(reports, required?.map(checkNamed));
  if (verdict.state !== "built" || required) return verdict;

  const [workflows, opened] = await Promise.all([
    activeWorkflows(source, commit),
    request && rest.get(`${root}/pulls/${request.number}`, Request).catch(absent),
  ]);
  const { yes, maybe } = triggered(workflows, {
    pushedTo: request?.fork ? undefined : branch,
    request: request && { targetBranch: opened?.base.ref },
  });
  const isMissing = (check: (typeof yes)[number]): boolean => !hasReportOf(reports, check);
  // Only one of them, since a request's workflows come from its merge with the target, which may have others.
  if (yes.length > 0 && yes.every(isMissing) && (await source.runsWorkflows())) return NOT_STARTED;

  const since = Math.max(opened?.created_at ?? 0, await firstReportAt(source, commit, reports));
  if (rest.clock.now() - since >= REGISTRATION_MS) return verdict;
  const usual = (await usualChecks(source, commit, opened?.base.sha)).map(checkNamed);
  return [...yes, ...maybe, ...usual].some(isMissing) ? NOT_STARTED : verdict;
}
