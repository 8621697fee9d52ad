import { createHmac } from "node:crypto";
import {
  BOT,
  nextId,
  NO_COMMIT,
  parentsOf,
  REPOSITORY,
  statusesOn,
  type Dialect,
  type ForgeState,
  type LocalPipeline,
  type LocalRequest,
  type LocalStatus,
} from "./state";

const requestUrl = ({ url }: ForgeState, number: number) => `${url}/${REPOSITORY}/pull/${number}`;

function pullRequest(state: ForgeState, request: LocalRequest) {
  const time = request.updatedAt.replace(/\.\d+Z$/, "Z");
  return {
    number: request.number,
    title: request.title,
    html_url: requestUrl(state, request.number),
    state: request.state === "open" ? "open" : "closed",
    draft: request.draft,
    user: { login: request.author },
    labels: request.labels.map((name) => ({ name })),
    head: { ref: request.branch, sha: request.commit, repo: { id: request.fork ? 8 : 7 } },
    base: { ref: request.target ?? "main", repo: { id: 7 } },
    created_at: time,
    updated_at: time,
    closed_at: request.state === "open" ? null : time,
    merged_at: request.state === "merged" ? time : null,
  };
}

const workflowRun = (
  { url }: ForgeState,
  { id, commit, branch, state, source = "push", workflow = "ci.yml" }: LocalPipeline,
) => ({
  id,
  workflow_id: workflow.length,
  path: `.github/workflows/${workflow}`,
  event: source,
  head_sha: commit,
  head_branch: branch,
  status: state === "running" ? "in_progress" : "completed",
  conclusion: { running: null, success: "success", failed: "failure", skipped: "skipped", invalid: "startup_failure" }[
    state
  ],
  html_url: `${url}/${REPOSITORY}/actions/runs/${id}`,
});

const commitStatus = ({ name, state, url, time }: LocalStatus) => ({
  context: name,
  state,
  target_url: url ?? null,
  created_at: time && new Date(time).toISOString(),
});

/** A folder's files, as the contents API lists them. */
function contents(state: ForgeState, folder: string, commit: string) {
  const lines = state.run(["ls-tree", "--long", commit, `${folder}/`]).matchAll(/blob (\w+) +(\d+)\t.*\/(.+)/g);
  const files = [...lines].map(([, sha, size, name]) => ({ type: "file", name, sha, size: Number(size) }));
  return files.length > 0 ? { json: files } : undefined;
}

const comment = ({ id, body, author }: ForgeState["comments"][number]) => ({ id, body, user: { login: author } });

/** As GitHub Enterprise Server has it, under /api/v3. */
export const github: Dialect = {
  requestRef: (number) => `refs/pull/${number}/head`,
  requestUrl,
  answer(state, { method, path, query, body }) {
    if (path === "/api/v3/user") return { json: { login: BOT } };
    const root = `/api/v3/repos/${REPOSITORY}`;
    if (!path.startsWith(root)) return undefined;
    const rest = path.slice(root.length);
    const branch = decodeURIComponent(/^\/branches\/(.+)$/.exec(rest)?.[1] ?? "");
    if (branch) return { json: { name: branch, protected: state.protectedBranches.includes(branch) } };
    if (rest.startsWith("/contents/")) return contents(state, rest.slice("/contents/".length), query.get("ref")!);
    const sha = /[0-9a-f]{40}/.exec(rest)?.[0] ?? query.get("head_sha") ?? "";
    const number = Number(/\b\d+\b/.exec(rest)?.[0]);
    const runs = state.pipelines.filter(({ commit }) => !sha || commit === sha).map((each) => workflowRun(state, each));
    switch (`${method} ${rest.replace(/[0-9a-f]{40}/, ":sha").replace(/\b\d+\b/, ":id")}`) {
      case "GET /pulls":
        return {
          page: state.requests
            .map((each) => pullRequest(state, each))
            .filter((each) => [each.state, "all"].includes(query.get("state") ?? "open"))
            .filter(({ base }) => base.ref === (query.get("base") ?? base.ref)),
        };
      case "GET /pulls/:id": {
        const request = state.requests.find((each) => each.number === number);
        if (!request) return undefined;
        const found = pullRequest(state, request);
        const tip = state.run(["for-each-ref", "--format=%(objectname)", `refs/heads/${found.base.ref}`]);
        return { json: { ...found, base: { ...found.base, sha: tip } } };
      }
      case "GET /git/blobs/:sha":
        return {
          json: { encoding: "base64", content: Buffer.from(state.run(["cat-file", "blob", sha])).toString("base64") },
        };
      case "GET /git/commits/:sha":
        return { json: { sha, parents: parentsOf(state, sha).map((parent) => ({ sha: parent })) } };
      case "GET /actions/workflows": {
        const paths = state.disabledWorkflows.map((name) => `.github/workflows/${name}`);
        return { json: { workflows: paths.map((path) => ({ path, state: "disabled_manually" })) } };
      }
      case "GET /commits/:sha/statuses":
        return {
          page: state.statuses
            .filter(({ commit }) => commit === sha)
            .map(commitStatus)
            .reverse(),
        };
      case "GET /actions/runs":
        return { page: runs, wrap: (items) => ({ total_count: runs.length, workflow_runs: items }) };
      case "GET /commits/:sha/check-runs": {
        const checks = runs.map(({ id, status, conclusion }) => ({
          id,
          status,
          conclusion,
          app: { slug: "github-actions" },
        }));
        return { page: checks, wrap: (items) => ({ total_count: checks.length, check_runs: items }) };
      }
      case "GET /commits/:sha/status": {
        const page = statusesOn(state, sha).map(commitStatus);
        return { page, wrap: (statuses) => ({ state: page.at(-1)?.state ?? "pending", statuses }) };
      }
      case "GET /issues/:id/comments":
        return { page: state.comments.filter(({ request }) => request === number).map(comment) };
      case "POST /issues/:id/comments":
        state.comments.push({ id: nextId(), request: number, author: BOT, body: body.body });
        return { status: 201, json: comment(state.comments.at(-1)!) };
      case "PATCH /issues/comments/:id": {
        const found = state.comments.find(({ id }) => id === number);
        return found && { json: comment(Object.assign(found, { body: body.body })) };
      }
      case "POST /statuses/:sha":
        if (!["error", "failure", "pending", "success"].includes(body.state) || body.description?.length > 140)
          return { status: 422, json: { message: "Validation Failed" } };
        state.statuses.push({ commit: sha, name: body.context, state: body.state, url: body.target_url });
        return { status: 201, json: { id: nextId(), state: body.state } };
    }
    return undefined;
  },
  delivery(state, event, id, secret) {
    const send = (name: string, payload: object) => {
      const body = JSON.stringify({ repository: { id: 7, full_name: REPOSITORY }, ...payload });
      const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
      return { headers: { "x-github-event": name, "x-github-delivery": id, "x-hub-signature-256": signature }, body };
    };
    if (event.kind === "push")
      return send("push", {
        ref: `refs/heads/${event.branch}`,
        after: event.commit ?? NO_COMMIT,
        deleted: !event.commit,
      });
    if (event.kind === "status") return send("status", { ...commitStatus(event.status), sha: event.status.commit });
    if (event.kind === "pipeline") {
      const action = event.pipeline.state === "running" ? "in_progress" : "completed";
      return send("workflow_run", { action, workflow_run: workflowRun(state, event.pipeline) });
    }
    const actions = { open: "opened", update: "synchronize", close: "closed", merge: "closed", reopen: "reopened" };
    const { request, action } = event;
    return send("pull_request", {
      action: actions[action],
      number: request.number,
      pull_request: pullRequest(state, request),
    });
  },
};
