import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { github } from "./github";
import type { LocalApp } from "./github-app";
import { gitlab } from "./gitlab";
import {
  nextId,
  REPOSITORY,
  type Dialect,
  type ForgeEvent,
  type ForgeState,
  type LocalPipeline,
  type LocalRequest,
} from "./state";

/** For the server's environment. */
export const forgeSecrets = { FORGE_TOKEN: "local-forge-token", FORGE_SECRET: "local-webhook-secret" };

/** So small that every list has several pages. */
const PAGE_SIZE = 2;

/** GitLab or GitHub on loopback, with a real Git repository. Each change gives its event, for `deliver`. */
export class LocalForge implements ForgeState {
  url = "";
  requests: ForgeState["requests"] = [];
  protectedBranches: string[] = [];
  pipelines: ForgeState["pipelines"] = [];
  comments: ForgeState["comments"] = [];
  statuses: ForgeState["statuses"] = [];
  conflicts = 0;
  disabledWorkflows: string[] = [];
  /** While it is set, only its tokens are taken. */
  app: LocalApp | undefined;
  /** Where deliveries go. */
  webhook = "";
  /** Given in the place of every answer, while it is set. */
  outage: { status: number; headers?: Record<string, string> } | undefined;
  /** The status of each answer so far. */
  answers: number[] = [];
  readonly folder = mkdtempSync(join(tmpdir(), "offshoot-forge-"));
  readonly git = join(this.folder, "shop.git");
  private readonly dialect: Dialect;
  private readonly server = createServer((request, response) => void this.answer(request, response));

  private constructor(readonly type: "gitlab" | "github") {
    this.dialect = { gitlab, github }[type];
  }

  /** `files` are the first commit of `main`. */
  static async start(type: "gitlab" | "github", files: Record<string, string>) {
    const forge = new LocalForge(type);
    forge.run(["init", "-q", "--bare", "-b", "main"]);
    forge.push("main", files);
    await new Promise<void>((listening) => forge.server.listen(0, "127.0.0.1", listening));
    forge.url = `http://127.0.0.1:${(forge.server.address() as AddressInfo).port}`;
    return forge;
  }

  close() {
    this.server.close().closeAllConnections();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** A project of offshoot.yaml with a token and a webhook. */
  project(forge: object = {}, rest: object = {}) {
    const access = { tokenEnv: "FORGE_TOKEN", webhookSecretEnv: "FORGE_SECRET" };
    return {
      source: { git: this.git },
      ...rest,
      forge: { type: this.type, url: this.url, repository: REPOSITORY, ...access, ...forge },
    };
  }

  run(args: string[], input?: string) {
    const env = { PATH: process.env.PATH, GIT_DIR: this.git, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
    return execFileSync("git", args, { input, env: env as any, encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** A new branch starts from `main`. */
  push(branch: string, files: Record<string, string> = {}) {
    return this.pushed(branch, this.commit(`refs/heads/${branch}`, files));
  }

  /** Several pushes to a branch that exists. A reader of the remote sees all of them or none. */
  pushAtOnce(branch: string, changes: Record<string, string>[]) {
    const [head, aside] = [`refs/heads/${branch}`, `refs/aside/${branch}`];
    this.run(["update-ref", aside, head]);
    const commits = changes.map((files) => this.commit(aside, files));
    this.run(["update-ref", head, aside]);
    return commits.map((commit) => this.pushed(branch, commit));
  }

  private pushed(branch: string, commit: string) {
    for (const request of this.requests)
      if (request.branch === branch && !request.fork && request.state === "open") this.change(request, { commit });
    return { kind: "push", branch, commit } as const;
  }

  pushToFork(request: LocalRequest, files: Record<string, string> = {}) {
    return this.change(request, { commit: this.commit(this.dialect.requestRef(request.number), files) });
  }

  deleteBranch(branch: string) {
    this.run(["update-ref", "-d", `refs/heads/${branch}`]);
    return { kind: "push", branch, commit: null } as const;
  }

  open(branch: string, details: Partial<LocalRequest> = {}) {
    const number = this.requests.length + 1;
    const commit = details.fork
      ? this.commit(this.dialect.requestRef(number), {})
      : this.run(["rev-parse", `refs/heads/${branch}`]);
    const defaults = {
      title: `Change ${branch}`,
      author: "author",
      draft: false,
      labels: [],
      fork: false,
      updatedAt: "",
    };
    const request: LocalRequest = { ...defaults, number, branch, commit, state: "open", ...details };
    this.requests.push(request);
    return { ...this.change(request, {}), action: "open" as const };
  }

  change({ number }: LocalRequest, changes: Partial<LocalRequest>) {
    const request = Object.assign(this.requests[number - 1]!, changes, { updatedAt: new Date().toISOString() });
    this.run(["update-ref", this.dialect.requestRef(number), request.commit]);
    const action = changes.state
      ? ({ open: "reopen", closed: "close", merged: "merge" } as const)[changes.state]
      : "update";
    return { kind: "request", action, request: { ...request } } as const;
  }

  /** A pipeline keeps its id as its state changes. Other `details` make it another pipeline. */
  setPipeline(
    { branch, commit }: { branch: string; commit: string },
    state: LocalPipeline["state"],
    details: Pick<LocalPipeline, "source" | "workflow" | "request"> = {},
  ) {
    const identity = (each: Partial<LocalPipeline>) =>
      [each.branch, each.commit, each.source, each.workflow, each.request].join();
    const old = this.pipelines.find((each) => identity(each) === identity({ ...details, branch, commit }));
    const pipeline = { ...details, id: old?.id ?? nextId(), branch, commit, state };
    this.pipelines = [...this.pipelines.filter((each) => each !== old), pipeline];
    return { kind: "pipeline", pipeline } as const;
  }

  /** Another system's commit status. */
  setStatus({ commit }: { commit: string }, name: string, state: string, time = Date.now()) {
    const status = { commit, name, state, time };
    this.statuses.push(status);
    return { kind: "status", status } as const;
  }

  /** The commit that GitLab runs a request's pipeline on, with merged results. */
  mergedResult({ number }: LocalRequest) {
    const { branch, commit: head } = this.requests[number - 1]!;
    const identity = ["-c", "user.name=GitLab", "-c", "user.email=gitlab@example.com"];
    const commit = this.run([...identity, "commit-tree", "-p", "main", "-p", head, "-m", "Merge", `${head}^{tree}`]);
    this.run(["update-ref", `refs/merge-requests/${number}/merge`, commit]);
    return { branch, commit };
  }

  link({ number }: LocalRequest) {
    return this.dialect.requestUrl(this, number);
  }

  delivery(event: ForgeEvent, { id = randomUUID() as string, secret = forgeSecrets.FORGE_SECRET } = {}) {
    return this.dialect.delivery(this, event, id, secret);
  }

  deliver(event: ForgeEvent, options?: { id?: string; secret?: string }) {
    return fetch(this.webhook, { method: "POST", ...this.delivery(event, options) });
  }

  private commit(ref: string, files: Record<string, string>) {
    const tips = this.run(["for-each-ref", "--format=%(objectname) %(refname)", ref, "refs/heads/main"]).split("\n");
    const parent = (tips.find((line) => line.endsWith(` ${ref}`)) ?? tips[0]!).slice(0, 40);
    const data = (content: string) => `data ${Buffer.byteLength(content)}\n${content}`;
    const stream = [
      `commit ${ref}\nmark :1\ncommitter developer <developer@example.com> now`,
      data(`Change ${nextId()}`),
      ...(parent ? [`from ${parent}`] : []),
      ...Object.entries(files).map(([path, content]) => `M 100644 inline ${path}\n${data(content)}`),
      "get-mark :1\n",
    ];
    return this.run(["fast-import", "--quiet", "--date-format=now"], stream.join("\n"));
  }

  private async answer(request: IncomingMessage, response: ServerResponse) {
    const { method = "GET", headers } = request;
    const { pathname: path, searchParams: query } = new URL(request.url!, this.url);
    const body = JSON.parse((await text(request)) || "null");
    const send = (status: number, json: unknown, more: Record<string, string> = {}) => {
      const etag = `W/"${createHash("sha256")
        .update(JSON.stringify([json, more]))
        .digest("hex")}"`;
      const unchanged = status === 200 && headers["if-none-match"] === etag;
      this.answers.push(unchanged ? 304 : status);
      response.writeHead(unchanged ? 304 : status, { "content-type": "application/json", etag, ...more });
      response.end(unchanged ? undefined : JSON.stringify(json));
    };
    if (this.outage) return send(this.outage.status, { message: "Try again later" }, this.outage.headers);
    const call = { method, path, query, body, headers };
    const token = headers.authorization?.replace("Bearer ", "") ?? "";
    const ofApp = this.app?.answer(call, token);
    if (!ofApp && !(this.app?.takes(token) ?? token === forgeSecrets.FORGE_TOKEN))
      return send(401, { message: "Bad credentials" });
    const reply = ofApp ?? this.dialect.answer(this, call);
    if (!reply) return send(404, { message: "Not Found" });
    if ("json" in reply) return send(reply.status ?? 200, reply.json);
    const page = Number(query.get("page") ?? 1);
    const items = reply.page.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
    query.set("page", String(page + 1));
    const more = reply.page.length > page * PAGE_SIZE;
    send(200, reply.wrap?.(items) ?? items, more ? { link: `<${this.url}${path}?${query}>; rel="next"` } : {});
  }
}
