import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { eventually, kubectl } from "@/test/support/kubectl";

export const settings = (greeting: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {greeting: ${greeting}}\n`;

/** Its pod is not scheduled until `openGate`, so the test decides when the rollout ends. */
export const gatedWorkload = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      schedulingGates: [{name: example.com/gate}]
      containers: [{name: web, image: "nginx:1.27"}]
`;

/** A Git repository, and an offshoot.yaml whose project `shop` reads it. */
export function makeProject() {
  const folder = mkdtempSync(join(tmpdir(), "offshoot-server-"));
  const repository = join(folder, "shop");
  mkdirSync(join(repository, "deploy"), { recursive: true });
  const identity = [
    "-c",
    "user.name=developer",
    "-c",
    "user.email=developer@example.com",
    "-c",
    "commit.gpgsign=false",
  ];
  const git = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: repository })
      .toString()
      .trim();
  git("init", "-q", "-b", "main");
  const config = join(folder, "offshoot.yaml");
  writeFileSync(config, `projects:\n  shop:\n    source: {git: "${repository}"}\n    manifests: deploy\n`);
  const push = (branch: string, manifests: string) => {
    git("checkout", "-q", "-B", branch);
    writeFileSync(join(repository, "deploy", "app.yaml"), manifests);
    git("add", ".");
    git("commit", "-q", "--allow-empty", "-m", `Change ${branch}`);
    return git("rev-parse", "HEAD");
  };
  push("main", settings("hello"));
  return { folder, config, push, remove: () => rmSync(folder, { recursive: true, force: true }) };
}

/** For the headers that `fetch` will not let a caller set. */
export function rawRequest(url: string, headers: Record<string, string>, method = "GET") {
  return new Promise<{ status: number; body: string }>((resolve, reject) => {
    request(url, { method, headers }, async (response) =>
      resolve({ status: response.statusCode!, body: await text(response) }),
    )
      .on("error", reject)
      .end();
  });
}

export async function cookieFrom(link: string) {
  const response = await fetch(link, { redirect: "manual" });
  return response.headers.getSetCookie()[0]!.split(";")[0]!;
}

/** Gathers a stream's events in the background. */
export function gather<T>(events: AsyncIterable<T>) {
  const seen: T[] = [];
  const ended = (async () => {
    for await (const event of events) seen.push(event);
  })();
  return { seen, ended };
}

export const openGate = (namespace: string) =>
  eventually(async () => {
    const pod = (await kubectl(["get", "pods", "-n", namespace, "-o", "name"])).trim();
    await kubectl(["patch", pod, "-n", namespace, "--type=merge", "-p", '{"spec":{"schedulingGates":null}}']);
  });
