import { z } from "zod";
import type { Pipeline } from "@/lib/model/forge";
import type { KnownRequest } from "@/lib/store/branch-note";
import { BranchRules, CommitId, SafeLink, Time, Title, type ForgeApi } from "./forge";
import { unlessRefused, type Rest } from "./rest";

// What Gitea's API and deliveries have in common with GitHub's, which they are modelled on.

const Id = z.object({ id: z.number() });
const User = z.object({ login: z.string() });
const Comment = Id.extend({ body: z.string().catch(""), user: User.nullish() });

/** Deliveries and the API have the same shape. */
export const PullRequestFields = z.object({
  number: z.number().int().positive(),
  title: Title,
  html_url: SafeLink,
  state: z.string(),
  draft: z.boolean().nullish(),
  merged: z.boolean().nullish(),
  user: User.nullish(),
  labels: z.array(z.object({ name: z.string() })).catch([]),
  head: z.object({
    ref: z.string(),
    label: z.string().nullish(),
    sha: CommitId.optional().catch(undefined),
    repo: Id.nullish(),
  }),
  base: z.object({ ref: z.string().optional(), repo: Id }),
  updated_at: Time,
  closed_at: Time,
  merged_at: Time,
});

export function knownPullRequest(fields: z.infer<typeof PullRequestFields>): KnownRequest {
  return {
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
  };
}

/** The state of a commit status. Only Gitea has `skipped`, and `warning`, which it does not let a request merge with. */
export function statusState(state: string): Pipeline["state"] {
  if (state === "success") return "built";
  return state === "pending" ? "building" : state === "skipped" ? "none" : "failed";
}

/** Gitea links the statuses of its own workflows by their path alone. */
export function statusLink(link: string | null | undefined, forge: string | undefined): string | null {
  return SafeLink.parse(link?.startsWith("/") && URL.canParse(link, forge) ? new URL(link, forge).href : link);
}

export function repositoryPath(repository: string): string {
  return `/repos/${repository.split("/").map(encodeURIComponent).join("/")}`;
}

const states = { pending: "pending", success: "success", failure: "failure", canceled: "error" };

export function pullRequestApi(
  rest: Rest,
  root: string,
  PullRequest: z.ZodType<KnownRequest>,
): Omit<ForgeApi, "requestsInto" | "hasPipelines" | "pipeline"> {
  return {
    openRequests: () => rest.list(`${root}/pulls`, { state: "open" }, z.array(PullRequest)),
    request: (number) => rest.get(`${root}/pulls/${number}`, PullRequest).catch(unlessRefused(404)),
    async isProtected(branch) {
      const path = `${root}/branches/${branch.split("/").map(encodeURIComponent).join("/")}`;
      return (await rest.get(path, BranchRules).catch(unlessRefused(404)))?.protected ?? false;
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
      return true;
    },
  };
}
