import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { OffshootError } from "@/lib/model/error";
import { Projects } from "@/lib/config/projects";

/** A concurrent test must pass its own `onFinished`: Vitest's global one belongs to whichever test began last. */
export function folder(files: Record<string, string | Buffer> = {}, onFinished = onTestFinished) {
  const root = mkdtempSync(join(tmpdir(), "offshoot-projects-"));
  onFinished(() => rmSync(root, { recursive: true, force: true }));
  write(root, files);
  return root;
}

function write(root: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

export const load = (text: string | Buffer) => Projects.load(join(folder({ "offshoot.yaml": text }), "offshoot.yaml"));

export async function open(source: object) {
  const projects = await load(JSON.stringify({ projects: { shop: { source } } }));
  const project = projects.require("shop");
  return {
    checkout: (wanted: { branch?: string; commit?: string }) => projects.checkout(project, wanted),
    branches: (search?: string) => projects.branches(project, search),
    refresh: () => projects.refresh(project),
    latest: (branch: string) => projects.latestCommit(project, branch),
  };
}

export const refusal = (promise: Promise<unknown>) =>
  promise.then(
    () => Promise.reject(new Error("It was not refused.")),
    (error: OffshootError) => error,
  );

const cleanEnv = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" } as any;

export function repository(onFinished = onTestFinished) {
  const path = folder({}, onFinished);
  let time = 1_700_000_000;
  const git = (args: string[], input?: string) =>
    execFileSync("git", ["-c", "user.name=developer", "-c", "user.email=developer@example.com", ...args], {
      cwd: path,
      input,
      env: { ...cleanEnv, GIT_COMMITTER_DATE: `${++time} +0000` },
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  git(["init", "-q", "-b", "main"]);
  const commit = (files: Record<string, string>, message = "Change") => {
    write(path, files);
    git(["add", "-A"]);
    git(["commit", "-q", "-m", message]);
    return git(["rev-parse", "HEAD"]);
  };
  return { path, git, commit, first: commit({ "app.yaml": "one\n" }, "Start\n\nWith a body.") };
}

/** Git's own HTTP server on loopback, behind a password if there is one. `NAME.git` is the repository in `path`/NAME. */
export async function serveOverHttp(path: string, token: string | undefined) {
  const asked: { path: string; authorization?: string }[] = [];
  const server = createServer((request, response) => {
    asked.push({ path: request.url!, authorization: request.headers.authorization });
    const password = atob(request.headers.authorization?.split(" ")[1] ?? "").split(":")[1];
    if (password !== token) return void response.writeHead(401, { "WWW-Authenticate": 'Basic realm="git"' }).end();
    const url = new URL(request.url!, "http://localhost");
    const backend = spawn("git", ["http-backend"], {
      env: {
        ...cleanEnv,
        GIT_PROJECT_ROOT: path,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: request.headers["git-protocol"],
        HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
        CONTENT_TYPE: request.headers["content-type"],
        REQUEST_METHOD: request.method,
        PATH_INFO: url.pathname.replace("/shop.git", "/.git").replace(/(?<=\w)\.git\//, "/.git/"),
        QUERY_STRING: url.search.slice(1),
      },
    });
    request.pipe(backend.stdin).on("error", () => {});
    const chunks: Buffer[] = [];
    backend.stdout.on("data", (chunk) => chunks.push(chunk));
    backend.on("close", () => {
      const answer = Buffer.concat(chunks);
      const end = answer.indexOf("\r\n\r\n");
      const lines = answer.toString("latin1", 0, end).split("\r\n");
      const headers = Object.fromEntries(lines.map((line) => line.split(": ")));
      response.writeHead(parseInt(headers.Status ?? "200"), headers).end(answer.subarray(end + 4));
    });
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const close = () => new Promise((closed) => server.close(closed).closeAllConnections());
  onTestFinished(async () => void (await close()));
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close, asked };
}
