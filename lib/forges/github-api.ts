import { z } from "zod";
import type { Pipeline } from "@/lib/model/forge";
import { judge, type CheckSource, type TimedReport } from "./expected-checks";
import { CheckName, SafeLink, STATUS_PREFIX, Time, type ForgeApi } from "./forge";
import { knownPullRequest, pullRequestApi, PullRequestFields, repositoryPath, statusState } from "./pull-requests";
import { unlessRefused, type Rest } from "./rest";
import { checkNamed } from "./verdict";
import type { WorkflowLayout } from "./workflows";

export const PullRequest = PullRequestFields.transform(knownPullRequest);

export const ACTIONS_APP = "github-actions";

export const githubWorkflows: WorkflowLayout = { folders: [".github/workflows"], reportsAs: checkNamed };

/** What a workflow's run, a check run and a check suite have in common. */
export const GitHubRun = z.object({
  id: z.number(),
  status: z.string().nullish(),
  conclusion: z.string().nullish(),
  html_url: SafeLink,
  app: z.object({ slug: CheckName.optional() }).nullish(),
});

export const WorkflowRun = GitHubRun.extend({
  workflow_id: z.number(),
  path: CheckName.nullish(),
  head_branch: z.string().nullish(),
  event: z.string().optional(),
  created_at: Time,
});

export function runState({ status, conclusion }: z.infer<typeof GitHubRun>): Pipeline["state"] {
  if (status !== "completed" || conclusion === "action_required") return "building";
  if (conclusion === "success") return "built";
  return conclusion === "skipped" || conclusion === "neutral" ? "none" : "failed";
}

/** A workflow goes by its file's path, after which GitHub may put `@REF`. */
export function workflowReport(run: z.infer<typeof WorkflowRun>): TimedReport {
  const name = run.path?.replace(/(?<=\.ya?ml)@.*/s, "") ?? `workflow ${run.workflow_id}`;
  return { name, run: run.id, state: runState(run), url: run.html_url, startedAt: run.created_at };
}

const WorkflowRuns = z.object({ workflow_runs: z.array(WorkflowRun) }).transform((page) => page.workflow_runs);
const CheckRuns = z
  .object({ check_runs: z.array(GitHubRun.extend({ name: CheckName.optional(), started_at: Time })) })
  .transform((page) => page.check_runs);
const Statuses = z
  .object({ statuses: z.array(z.object({ context: CheckName, state: z.string(), target_url: SafeLink })) })
  .transform((page) => page.statuses);

export function githubApi(rest: Rest, repository: string, required?: string[]): ForgeApi {
  const root = repositoryPath(repository);

  /** Check runs and commit statuses. The API gives only the newest of each, and two apps may use one name. */
  async function otherChecks(commit: string, withActions = false): Promise<TimedReport[]> {
    // Not every kind of token can read checks.
    const [checks = [], statuses] = await Promise.all([
      rest.list(`${root}/commits/${commit}/check-runs`, {}, CheckRuns).catch(unlessRefused(403, 404)),
      rest.list(`${root}/commits/${commit}/status`, {}, Statuses),
    ]);
    return [
      ...checks
        .filter(({ app }) => withActions || app?.slug !== ACTIONS_APP)
        .map((run) => ({
          name: run.name ?? "",
          run: 0,
          state: runState(run),
          url: run.html_url,
          startedAt: run.started_at,
        })),
      ...statuses
        .filter(({ context }) => !context.startsWith(STATUS_PREFIX))
        .map(({ context: name, state, target_url: url }) => ({ name, run: 0, state: statusState(state), url })),
    ];
  }

  async function hasPipelines(): Promise<boolean> {
    const runs = await rest.get(`${root}/actions/runs?per_page=1`, WorkflowRuns).catch(unlessRefused(404));
    return Boolean(runs?.length);
  }

  const checks: CheckSource = {
    rest,
    root,
    required,
    layout: githubWorkflows,
    runsWorkflows: hasPipelines,
    otherChecks,
  };

  return {
    ...pullRequestApi(rest, root, PullRequest),
    requestsInto: (base) =>
      rest.get(`${root}/pulls?${new URLSearchParams({ base, state: "all", per_page: "100" })}`, z.array(PullRequest)),
    hasPipelines,
    async pipeline(subject) {
      const { commit, branch, request } = subject;
      // Actions may be switched off.
      const runs = await rest
        .list(`${root}/actions/runs`, { head_sha: commit }, WorkflowRuns)
        .catch(unlessRefused(404));
      // The same commit's run on another branch pushes that branch's tag, so it does not count.
      const own = (runs ?? []).filter(
        ({ head_branch: name, event }) => name === (request?.sourceBranch ?? branch) && event !== "schedule",
      );
      // A job that waits for another has no check yet, so only its workflow's run can tell.
      return judge(checks, subject, [...own.map(workflowReport), ...(await otherChecks(commit, !runs?.length))]);
    },
  };
}
