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
  type PipelineSubject,
} from "./forge";
import { isRefusal, unlessRefused, type Rest } from "./rest";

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

export function pipelineState(status: string): Pipeline["state"] {
  if (status === "success") return "built";
  if (status === "skipped") return "none";
  return /^(failed|cancel)/.test(status) ? "failed" : "building";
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

const Run = Id.extend({
  sha: z.string(),
  ref: z.string(),
  status: z.string(),
  source: z.string().nullish(),
  web_url: SafeLink,
});
type Run = z.infer<typeof Run>;
const Job = z.object({
  name: z.string(),
  status: z.string(),
  allow_failure: z.boolean().nullish(),
  pipeline_id: z.number().nullish(),
});
const Note = Id.extend({ body: z.string(), author: User.nullish() });
const Commit = z.object({ parent_ids: z.array(z.string()) });

const states = { pending: "running", success: "success", failure: "failed", canceled: "canceled" };

export function gitlabApi(rest: Rest, repository: string): ForgeApi {
  const project = `/projects/${encodeURIComponent(repository)}`;
  const notes = (number: number): string => `${project}/merge_requests/${number}/notes`;

  /** The same commit's pipeline on another branch pushes that branch's tag, so it does not count. */
  async function ownRuns({ commit, branch, request }: PipelineSubject): Promise<Run[]> {
    const runs = await rest.list(`${project}/pipelines`, { sha: commit }, z.array(Run));
    const ofRequest = (ref: string): boolean =>
      ref.startsWith(`refs/merge-requests/${request ? `${request.number}/` : ""}`);
    const own = runs.filter(({ ref, source }) => (ref === branch || ofRequest(ref)) && source !== "schedule");
    return newestOfEach(own, ({ ref, source }) => `${ref} ${source === "external"}`);
  }

  /** A fork's pipeline runs in the fork, and a merged result's on a commit of its own. */
  async function requestRun({ commit, request }: PipelineSubject): Promise<Run[]> {
    if (!request) return [];
    const path = `${project}/merge_requests/${request.number}/pipelines`;
    const runs = (await rest.get(path, z.array(Run)).catch(unlessRefused(404))) ?? [];
    const [newest] = runs.filter(({ source }) => source !== "external").sort((a, b) => b.id - a.id);
    if (!newest) return [];
    if (newest.sha === commit) return [newest];
    if (!newest.ref.endsWith("/merge")) return [];
    const merged = await rest.get(`${project}/repository/commits/${newest.sha}`, Commit).catch(unlessRefused(404));
    return merged?.parent_ids.includes(commit) ? [newest] : [];
  }

  /** GitLab makes a commit status a job of the pipeline, so ours would pass for its failure, or for its success. */
  async function withoutOurs(run: Run): Promise<Pipeline> {
    const whole = { state: pipelineState(run.status), url: run.web_url };
    if (whole.state === "built" && run.source !== "external") return whole;
    const path = `${project}/repository/commits/${run.sha}/statuses`;
    const all = (await rest.list(path, { ref: run.ref }, z.array(Job)).catch(unlessRefused(404))) ?? [];
    const jobs = all.filter(({ pipeline_id: id }) => (id ?? run.id) === run.id);
    const others = jobs.filter(({ name }) => !name.startsWith(STATUS_PREFIX));
    if (others.length === jobs.length) return whole;
    const required = others.filter((job) => !job.allow_failure);
    return combined(required.map(({ status }) => ({ state: pipelineState(status), url: run.web_url })));
  }

  return {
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
    // Offshoot's own commit statuses make external pipelines.
    hasPipelines: async () =>
      (await rest.get(`${project}/pipelines?per_page=100`, z.array(Run))).some(({ source }) => source !== "external"),
    async pipeline(subject) {
      const own = combined(await Promise.all((await ownRuns(subject)).map(withoutOurs)));
      return own.state === "none" ? combined(await Promise.all((await requestRun(subject)).map(withoutOurs))) : own;
    },
    async comments(number) {
      const all = await rest.list(notes(number), { sort: "asc" }, z.array(Note));
      return all.map(({ id, body, author }) => ({ id, body, author: author?.username }));
    },
    user: async () => (await rest.get("/user", User).catch(unlessRefused(403, 404)))?.username,
    addComment: async (number, body) => (await rest.send("POST", notes(number), { body }, Id)).id,
    editComment: async (number, id, body) =>
      (await rest.send("PUT", `${notes(number)}/${id}`, { body }, Id).catch(unlessRefused(404))) !== undefined,
    async setStatus(subject, { name, state, description, url }) {
      // A status that joins no pipeline makes one, which would stand in for the request's own when it is merged.
      const [run] = (await ownRuns(subject)).sort((a, b) => b.id - a.id);
      if (!run && (subject.request?.fork || (await requestRun(subject)).length > 0)) return;
      const body = {
        name,
        state: states[state],
        description,
        target_url: url,
        ref: run?.ref ?? subject.branch,
        pipeline_id: run?.id,
      };
      await rest.send("POST", `${project}/statuses/${subject.commit}`, body, z.unknown()).catch((error: unknown) => {
        // It has that state already.
        if (!isRefusal(error, 400) || !error.words.includes("Cannot transition")) throw error;
      });
    },
  };
}
