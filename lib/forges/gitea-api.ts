import { z } from "zod";
import type { CheckReport } from "@/lib/store/branch-note";
import { judge, type CheckSource } from "./expected-checks";
import { CheckName, STATUS_PREFIX, type ForgeApi } from "./forge";
import {
  knownPullRequest,
  pullRequestApi,
  PullRequestFields,
  repositoryPath,
  statusLink,
  statusState,
} from "./pull-requests";
import { unlessRefused, type Rest } from "./rest";
import { checkNamed, pipelineVerdict } from "./verdict";
import type { WorkflowLayout } from "./workflows";

/** Forgejo's `flow` for a request that was pushed to `refs/for/BRANCH`. */
const AGIT = 1;
/** How many of the newest requests are searched for a sign of a pipeline. */
const SAMPLED_REQUESTS = 5;

export const GiteaPullRequest = PullRequestFields.extend({ flow: z.number().nullish() }).transform((fields) => {
  const request = knownPullRequest(fields);
  // `ref` turns into `refs/pull/N/head` once the branch is deleted, and `label` stays.
  const { label } = fields.head;
  // Whoever may read the repository can push a request that has no branch, so that is trusted no more than a fork's.
  const branchless = !label || fields.flow === AGIT;
  return { ...request, sourceBranch: label || request.sourceBranch, fork: request.fork || branchless };
});

/** Each job is a commit status, `WORKFLOW / JOB (EVENT)`. A workflow with no name has its file's there, or nothing. */
export const giteaWorkflows: WorkflowLayout = {
  folders: [".forgejo/workflows", ".gitea/workflows", ".github/workflows"],
  reportsAs(path, name) {
    if (name) return checkNamed(name);
    const asFile = checkNamed(path.slice(path.lastIndexOf("/") + 1));
    return (context) => asFile(context) || context.trimStart().startsWith("/ ");
  },
};

const isJob = ({ name }: CheckReport): boolean => name.includes("/ ") && /\((push|pull_request\w*)\)$/.test(name);

const Statuses = z.array(
  z.object({ id: z.number(), context: CheckName, status: z.string(), target_url: z.string().nullish() }),
);
const Repository = z.object({ has_actions: z.boolean().nullish() });

export function giteaApi(rest: Rest, repository: string, required?: string[]): ForgeApi {
  const root = repositoryPath(repository);
  const newest = (query: Record<string, string>): Promise<z.infer<typeof GiteaPullRequest>[]> =>
    rest.get(`${root}/pulls?${new URLSearchParams({ state: "all", ...query })}`, z.array(GiteaPullRequest));

  /** The list has every state that each status has had. */
  async function statuses(commit: string): Promise<CheckReport[]> {
    const all = await rest.list(`${root}/commits/${commit}/statuses`, {}, Statuses).catch(unlessRefused(404));
    const others = (all ?? []).filter(({ context }) => !context.startsWith(STATUS_PREFIX)).sort((a, b) => a.id - b.id);
    return [...new Map(others.map((status) => [status.context, status])).values()].map(
      ({ context: name, status, target_url: link }) => ({
        name,
        run: 0,
        state: statusState(status),
        url: statusLink(link, rest.address),
      }),
    );
  }

  const checks: CheckSource = {
    rest,
    root,
    required,
    layout: giteaWorkflows,
    runsWorkflows: async () => (await rest.get(root, Repository)).has_actions ?? false,
    otherChecks: async (commit) => (await statuses(commit)).filter((status) => !isJob(status)),
  };

  return {
    ...pullRequestApi(rest, root, GiteaPullRequest),
    // Not every version knows `base_branch`.
    requestsInto: async (branch) =>
      (await newest({ base_branch: branch, limit: "100" })).filter(({ targetBranch }) => targetBranch === branch),
    async hasPipelines() {
      for (const { commit } of await newest({ limit: String(SAMPLED_REQUESTS) }))
        if (commit && pipelineVerdict(await statuses(commit)).state !== "none") return true;
      return false;
    },
    pipeline: async (subject) => judge(checks, subject, await statuses(subject.commit)),
  };
}
