import {
  BOT,
  nextId,
  NO_COMMIT,
  parentsOf,
  REPOSITORY,
  statusesOn,
  type Dialect,
  type ForgeState,
  type LocalRequest,
} from "./state";

const requestUrl = ({ url }: ForgeState, number: number) => `${url}/${REPOSITORY}/-/merge_requests/${number}`;

const common = (request: LocalRequest) => ({
  id: 9000 + request.number,
  iid: request.number,
  title: request.title,
  state: request.state === "open" ? "opened" : request.state,
  source_branch: request.branch,
  target_branch: request.target ?? "main",
  source_project_id: request.fork ? 8 : 7,
  target_project_id: 7,
  draft: request.draft,
});

const mergeRequest = (state: ForgeState, request: LocalRequest) => ({
  ...common(request),
  web_url: requestUrl(state, request.number),
  author: { id: 51, username: request.author },
  sha: request.commit,
  labels: request.labels,
  updated_at: request.updatedAt,
  merged_at: request.state === "merged" ? request.updatedAt : null,
  closed_at: request.state === "closed" ? request.updatedAt : null,
});

const note = ({ id, body, author }: ForgeState["comments"][number]) => ({ id, body, author: { username: author } });

const EXTERNAL_ID = 1;

/** Skipped jobs count for nothing beside others, so one that passes makes the whole pass. */
function statusOf(jobs: { status: string }[]) {
  if (jobs.length === 0) return "failed";
  const some = (status: string) => jobs.some((job) => job.status === status);
  return ["running", "failed", "canceled", "success"].find(some) ?? "skipped";
}

/** A commit status is a job of one of the commit's pipelines, or makes a pipeline of its own. */
function pipelinesOf(state: ForgeState, sha: string) {
  const postedTo = (id: number) =>
    statusesOn({ ...state, statuses: state.statuses.filter(({ pipeline = EXTERNAL_ID }) => pipeline === id) }, sha);
  const request = state.requests.find(({ commit }) => commit === sha);
  const all = state.pipelines
    .filter(({ commit }) => commit === sha)
    .map(({ id, branch, state: status, source = "push", request: number }) => ({
      id,
      ref: number ? `refs/merge-requests/${number}/${request ? "head" : "merge"}` : branch,
      source: number ? "merge_request_event" : source,
      own: status === "invalid" ? [] : [{ name: "build", status }],
      time: Date.now(),
    }));
  const [external] = postedTo(EXTERNAL_ID);
  if (external)
    all.push({
      id: EXTERNAL_ID,
      ref: request?.branch ?? "main",
      source: "external",
      own: [],
      time: external.time ?? Date.now(),
    });
  return all.map(({ own, time, ...pipeline }) => {
    const jobs = [...own, ...postedTo(pipeline.id).map(({ name, state: status }) => ({ name, status }))];
    return {
      ...pipeline,
      sha,
      jobs,
      status: statusOf(jobs),
      created_at: new Date(time - (time % 10_000)).toISOString(),
      web_url: `${state.url}/${REPOSITORY}/-/pipelines/${pipeline.id}`,
    };
  });
}

/** What GitLab shows for each of a commit's pipelines, which is what decides whether a request may merge. */
export const pipelineStatuses = (state: ForgeState, sha: string) => pipelinesOf(state, sha).map(({ status }) => status);

export const gitlab: Dialect = {
  requestRef: (number) => `refs/merge-requests/${number}/head`,
  requestUrl,
  answer(state, { method, path, query, body }) {
    if (path === "/api/v4/user") return { json: { id: 1, username: BOT } };
    const [, project, rest = ""] = /^\/api\/v4\/projects\/([^/]+)(.*)$/.exec(path) ?? [];
    if (project !== encodeURIComponent(REPOSITORY)) return undefined;
    const branch = decodeURIComponent(/^\/repository\/branches\/([^/]+)$/.exec(rest)?.[1] ?? "");
    if (branch) return { json: { name: branch, protected: state.protectedBranches.includes(branch) } };
    const [sha = ""] = /[0-9a-f]{40}/.exec(rest) ?? [];
    const [number, id] = rest.match(/\b\d+\b/g)?.map(Number) ?? [];
    const request = state.requests.find((each) => each.number === number);
    switch (`${method} ${rest.replace(/[0-9a-f]{40}/, ":sha").replace(/\b\d+\b/g, ":id")}`) {
      case "GET /merge_requests": {
        const all = state.requests
          .map((each) => mergeRequest(state, each))
          .filter((each) => each.target_branch === (query.get("target_branch") ?? each.target_branch));
        return { page: all.filter((each) => each.state === (query.get("state") ?? each.state)) };
      }
      case "GET /merge_requests/:id":
        return request && { json: mergeRequest(state, request) };
      case "GET /merge_requests/:id/pipelines": {
        const merges = state.pipelines.filter((each) => each.request === number).map(({ commit }) => commit);
        const all =
          request && [...new Set([request.commit, ...merges])].flatMap((commit) => pipelinesOf(state, commit));
        const isOwn = (ref: string) => ref === request?.branch || ref.startsWith(`refs/merge-requests/${number}/`);
        return all && { json: all.filter(({ ref }) => isOwn(ref)) };
      }
      case "GET /repository/commits/:sha":
        return { json: { id: sha, parent_ids: parentsOf(state, sha) } };
      case "GET /pipelines": {
        const commits = query.has("sha")
          ? query.getAll("sha")
          : [...state.pipelines, ...state.statuses].map(({ commit }) => commit);
        return { page: [...new Set(commits)].flatMap((commit) => pipelinesOf(state, commit)) };
      }
      case "GET /repository/commits/:sha/statuses":
        return {
          page: pipelinesOf(state, sha).flatMap(({ id, jobs }) => jobs.map((job) => ({ ...job, pipeline_id: id }))),
        };
      case "GET /merge_requests/:id/notes":
        return { page: state.comments.filter((comment) => comment.request === number).map(note) };
      case "POST /merge_requests/:id/notes":
        state.comments.push({ id: nextId(), request: number!, author: BOT, body: body.body });
        return { status: 201, json: note(state.comments.at(-1)!) };
      case "PUT /merge_requests/:id/notes/:id": {
        const comment = state.comments.find((each) => each.id === id);
        return comment && { json: note(Object.assign(comment, { body: body.body })) };
      }
      case "POST /statuses/:sha": {
        if (state.conflicts > 0 && state.conflicts--)
          return { status: 409, json: { message: "Another update to this commit status is in progress" } };
        const joined = pipelinesOf(state, sha)
          .filter(({ id, ref }) => id === (body.pipeline_id ?? id) && ref === (body.ref ?? ref))
          .sort((a, b) => b.id - a.id)[0];
        if (!["pending", "running", "success", "failed", "canceled", "skipped"].includes(body.state))
          return { status: 400, json: { error: "state does not have a valid value" } };
        if (body.state === "running" && joined?.jobs.some((old) => old.name === body.name && old.status === "running"))
          return { status: 400, json: { message: "Cannot transition status via :run from :running" } };
        state.statuses.push({
          commit: sha,
          name: body.name,
          state: body.state,
          url: body.target_url,
          pipeline: joined?.id,
        });
        return { status: 201, json: { id: nextId(), sha, status: body.state } };
      }
    }
    return undefined;
  },
  delivery(state, event, id, secret) {
    const send = (name: string, payload: object) => ({
      headers: { "x-gitlab-event": name, "x-gitlab-token": secret, "idempotency-key": id },
      body: JSON.stringify({ project: { id: 7, path_with_namespace: REPOSITORY }, ...payload }),
    });
    if (event.kind === "push")
      return send("Push Hook", {
        object_kind: "push",
        ref: `refs/heads/${event.branch}`,
        after: event.commit ?? NO_COMMIT,
      });
    if (event.kind !== "request") {
      const { commit: sha } = event.kind === "status" ? event.status : event.pipeline;
      const own = event.kind === "pipeline" ? event.pipeline : undefined;
      const { id, ref, status, source } = pipelinesOf(state, sha).find(({ id }) => id === (own?.id ?? EXTERNAL_ID))!;
      const request = state.requests.find(({ number }) => number === own?.request);
      // A request's pipeline has the source branch as its ref here, and a merged result has the merge as its commit.
      const attributes = { id, sha, ref: own?.branch ?? ref, status, tag: false, source };
      const payload = { object_attributes: attributes, merge_request: request ? common(request) : null };
      return send("Pipeline Hook", { object_kind: "pipeline", ...payload });
    }
    const { request, action } = event;
    return send("Merge Request Hook", {
      object_kind: "merge_request",
      user: action === "open" ? { id: 51, username: request.author } : { id: 52, username: "maintainer" },
      labels: request.labels.map((title) => ({ title })),
      object_attributes: {
        ...common(request),
        action,
        author_id: 51,
        url: requestUrl(state, request.number),
        last_commit: { id: request.commit },
        updated_at: request.updatedAt.replace("T", " ").replace(/(\.\d+)?Z$/, " UTC"),
      },
    });
  },
};
