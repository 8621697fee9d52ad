import { z } from "zod";
import type { Pipeline } from "@/lib/model/forge";
import type { KnownRequest } from "@/lib/store/branch-note";
import {
  BranchRules,
  combined,
  CommitId,
  newestOfEach,
  STATUS_PREFIX,
  Time,
  Title,
  SafeLink,
  type ForgeApi,
} from "./forge";
import { unlessRefused, type Rest } from "./rest";

const Id = z.object({ id: z.number() });
const User = z.object({ login: z.string() });

/** Deliveries and the API have the same shape. */
export const PullRequest = z
  .object({
    number: z.number().int().positive(),
    title: Title,
    html_url: SafeLink,
    state: z.string(),
    draft: z.boolean().nullish(),
    merged: z.boolean().nullish(),
    user: User.nullish(),
    labels: z.array(z.object({ name: z.string() })).catch([]),
    head: z.object({ ref: z.string(), sha: CommitId.optional().catch(undefined), repo: Id.nullish() }),
    base: z.object({ ref: z.string().optional(), repo: Id }),
    updated_at: Time,
    closed_at: Time,
    merged_at: Time,
  })
  .transform((fields): KnownRequest => ({
    number: fields.number,
    reference: `#${fields.number}`,
    title: fields.title,
    url: fields.html_url,
    author: fields.user?.login ?? "",
    sourceBranch: fields.head.ref,
    targetBranch: fields.base.ref,
    draft: fields.draft ?? false,
    fork: fields.head.repo?.id !== fields.base.repo.id,
    state: fields.state === "open" ? "open" : fields.merged || fields.merged_at ? "merged" : "closed",
    commit: fields.head.sha,
    labels: fields.labels.map(({ name }) => name),
    updatedAt: fields.updated_at,
    endedAt: fields.state === "open" ? undefined : fields.closed_at,
  }));

export function runState({
  status,
  conclusion,
}: {
  status?: string | null;
  conclusion?: string | null;
}): Pipeline["state"] {
  if (status !== "completed" || conclusion === "action_required") return "building";
  if (conclusion === "success") return "built";
  return conclusion === "skipped" || conclusion === "neutral" ? "none" : "failed";
}

const Run = Id.extend({ status: z.string().nullish(), conclusion: z.string().nullish(), html_url: SafeLink });
const WorkflowRuns = z
  .object({
    workflow_runs: z.array(
      Run.extend({ workflow_id: z.number(), head_branch: z.string().nullish(), event: z.string().optional() }),
    ),
  })
  .transform((page) => page.workflow_runs);
const CheckRuns = z
  .object({ check_runs: z.array(Run.extend({ app: z.object({ slug: z.string().optional() }).nullish() })) })
  .transform((page) => page.check_runs);
const Statuses = z
  .object({ statuses: z.array(z.object({ context: z.string(), state: z.string(), target_url: SafeLink })) })
  .transform((page) => page.statuses);
const Comment = Id.extend({ body: z.string().catch(""), user: User.nullish() });

const states = { pending: "pending", success: "success", failure: "failure", canceled: "error" };

export function githubApi(rest: Rest, repository: string): ForgeApi {
  const root = `/repos/${repository.split("/").map(encodeURIComponent).join("/")}`;
  return {
    openRequests: () => rest.list(`${root}/pulls`, { state: "open" }, z.array(PullRequest)),
    request: (number) => rest.get(`${root}/pulls/${number}`, PullRequest).catch(unlessRefused(404)),
    requestsInto: (base) =>
      rest.get(`${root}/pulls?${new URLSearchParams({ base, state: "all", per_page: "100" })}`, z.array(PullRequest)),
    async isProtected(branch) {
      const path = `${root}/branches/${branch.split("/").map(encodeURIComponent).join("/")}`;
      return (await rest.get(path, BranchRules).catch(unlessRefused(404)))?.protected ?? false;
    },
    async hasPipelines() {
      const runs = await rest.get(`${root}/actions/runs?per_page=1`, WorkflowRuns).catch(unlessRefused(404));
      return Boolean(runs?.length);
    },
    async pipeline({ commit, branch, request }) {
      // Actions may be switched off, and not every kind of token can read checks.
      const [workflows, checks = [], statuses] = await Promise.all([
        rest.list(`${root}/actions/runs`, { head_sha: commit }, WorkflowRuns).catch(unlessRefused(404)),
        rest.list(`${root}/commits/${commit}/check-runs`, {}, CheckRuns).catch(unlessRefused(403, 404)),
        rest.list(`${root}/commits/${commit}/status`, {}, Statuses),
      ]);
      // The same commit's run on another branch pushes that branch's tag, so it does not count.
      const own = (workflows ?? []).filter(
        ({ head_branch: name, event }) => name === (request?.sourceBranch ?? branch) && event !== "schedule",
      );
      const runs = [
        ...newestOfEach(
          own.filter((run) => runState(run) !== "none"),
          (run) => run.workflow_id,
        ),
        // A job that waits for another has no check yet, so only its workflow's run can tell.
        ...checks.filter(({ app }) => !workflows?.length || app?.slug !== "github-actions"),
      ];
      return combined([
        ...runs.map((run) => ({ state: runState(run), url: run.html_url })),
        ...statuses
          .filter(({ context }) => !context.startsWith(STATUS_PREFIX))
          .map(({ state, target_url: url }) => ({
            state: runState({ status: state === "pending" ? state : "completed", conclusion: state }),
            url,
          })),
      ]);
    },
    async comments(number) {
      const all = await rest.list(`${root}/issues/${number}/comments`, {}, z.array(Comment));
      return all.map(({ id, body, user }) => ({ id, body, author: user?.login }));
    },
    user: async () => (await rest.get("/user", User).catch(unlessRefused(403, 404)))?.login,
    addComment: async (number, body) => (await rest.send("POST", `${root}/issues/${number}/comments`, { body }, Id)).id,
    editComment: async (_number, id, body) =>
      (await rest.send("PATCH", `${root}/issues/comments/${id}`, { body }, Id).catch(unlessRefused(404))) !== undefined,
    async setStatus({ commit }, { name, state, description, url }) {
      const body = { context: name, state: states[state], description, target_url: url };
      await rest.send("POST", `${root}/statuses/${commit}`, body, z.unknown());
    },
  };
}
