import { z } from "zod";
import type { KnownRequest } from "@/lib/store/branch-note";
import { BranchRules, CommitId, Time, Title, SafeLink, type ForgeApi } from "./forge";
import { gitlabPipelines } from "./gitlab-pipelines";
import { unlessRefused, type Rest } from "./rest";

/** The fields of a merge request that both webhooks and the API send. */
export const RequestFields = z.object({
  iid: z.number().int().positive(),
  title: Title,
  state: z.string(),
  source_branch: z.string(),
  target_branch: z.string().nullish(),
  source_project_id: z.number().nullish(),
  target_project_id: z.number().nullish(),
  draft: z.boolean().nullish(),
  work_in_progress: z.boolean().nullish(),
  updated_at: Time,
});

export function knownRequest(
  fields: z.infer<typeof RequestFields>,
  rest: Pick<KnownRequest, "url" | "author" | "commit" | "labels" | "endedAt">,
): KnownRequest {
  // `locked` is the moment in which it is being merged.
  const state = fields.state === "merged" || fields.state === "closed" ? fields.state : "open";
  return {
    ...rest,
    number: fields.iid,
    reference: `!${fields.iid}`,
    title: fields.title,
    sourceBranch: fields.source_branch,
    targetBranch: fields.target_branch ?? undefined,
    draft: fields.draft ?? fields.work_in_progress ?? false,
    fork: fields.source_project_id !== fields.target_project_id,
    state,
    updatedAt: fields.updated_at,
    endedAt: state === "open" ? undefined : rest.endedAt,
  };
}

const User = z.object({ username: z.string() });
const Id = z.object({ id: z.number() });

const Request = RequestFields.extend({
  web_url: SafeLink,
  author: User.nullish(),
  sha: CommitId.optional().catch(undefined),
  labels: z.array(z.string()).catch([]),
  merged_at: Time,
  closed_at: Time,
}).transform((fields) =>
  knownRequest(fields, {
    url: fields.web_url,
    author: fields.author?.username ?? "",
    commit: fields.sha,
    labels: fields.labels,
    endedAt: fields.merged_at ?? fields.closed_at,
  }),
);

const Note = Id.extend({ body: z.string(), author: User.nullish() });

export function gitlabApi(rest: Rest, repository: string): ForgeApi {
  const project = `/projects/${encodeURIComponent(repository)}`;
  const notes = (number: number): string => `${project}/merge_requests/${number}/notes`;

  return {
    ...gitlabPipelines(rest, project),
    openRequests: () => rest.list(`${project}/merge_requests`, { state: "opened" }, z.array(Request)),
    request: (number) => rest.get(`${project}/merge_requests/${number}`, Request).catch(unlessRefused(404)),
    requestsInto(branch) {
      const query = new URLSearchParams({ target_branch: branch, per_page: "100" });
      return rest.get(`${project}/merge_requests?${query}`, z.array(Request));
    },
    async isProtected(branch) {
      const path = `${project}/repository/branches/${encodeURIComponent(branch)}`;
      return (await rest.get(path, BranchRules).catch(unlessRefused(404)))?.protected ?? false;
    },
    async comments(number) {
      const all = await rest.list(notes(number), { sort: "asc" }, z.array(Note));
      return all.map(({ id, body, author }) => ({ id, body, author: author?.username }));
    },
    user: async () => (await rest.get("/user", User).catch(unlessRefused(403, 404)))?.username,
    addComment: async (number, body) => (await rest.send("POST", notes(number), { body }, Id)).id,
    editComment: async (number, id, body) =>
      (await rest.send("PUT", `${notes(number)}/${id}`, { body }, Id).catch(unlessRefused(404))) !== undefined,
  };
}
