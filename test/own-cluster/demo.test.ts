import { spawnSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, it } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import { changesCluster } from "@/lib/model/plan";
import { cli, startDemo, type Demo } from "@/test/support/demo";
import { eventually } from "@/test/support/kubectl";
import { runnableBlocks } from "@/test/support/manual";
import { typeIn } from "@/test/support/shell";

const folder = mkdtempSync(join(tmpdir(), "offshoot-demo-test-"));
const data = join(folder, "my data");
const theirs = join(folder, "their-kubeconfig");
// Nothing could read this without failing.
writeFileSync(theirs, "{ not a kubeconfig");
const untouched = statSync(theirs).mtimeMs;

const started: Demo[] = [];
async function start(options: Parameters<typeof startDemo>[0] = {}) {
  started.push(await startDemo({ data, env: { KUBECONFIG: theirs }, ...options }));
  return started.at(-1)!;
}
afterAll(async () => {
  await Promise.all(started.map((demo) => demo.stop()));
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

const api = (demo: Demo) => httpOffshoot({ baseUrl: demo.origin, token: demo.token });
const environments = async (demo: Demo) =>
  Object.fromEntries((await api(demo).list({})).items.map((item) => [item.branch, item]));

/** Node leaves `*.localhost` to the system, which may not know it. */
function open(link: string, headers: object = {}): Promise<{ status?: number; html: string }> {
  const { host, port } = new URL(link);
  return new Promise((resolve, reject) =>
    get({ host: "127.0.0.1", port, headers: { host, ...headers }, agent: false }, async (response) =>
      resolve({ status: response.statusCode, html: await text(response) }),
    ).on("error", reject),
  );
}

/** Those whose command line names the data folder. A process that has ended has none. */
function processes() {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8");
      return /^\d+$/.test(pid) && command.includes(data)
        ? [{ pid: Number(pid), command: command.replaceAll("\0", " ") }]
        : [];
    } catch {
      return [];
    }
  });
}

async function expectAllGone(demo: Demo) {
  await eventually(() => expect(processes()).toEqual([]));
  await eventually(() => expect(fetch(`${demo.origin}/healthz`)).rejects.toThrow());
}

function refusal(args: string[], env: NodeJS.ProcessEnv = process.env) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [cli, "demo", ...args], { encoding: "utf8", env });
  expect(status).toBe(2);
  expect(stdout + stderr).not.toMatch(/^\s+at /m);
  return stderr.replace(/\s+/g, " ");
}

// One story, since each start of a control plane takes seconds.
describe("offshoot demo", () => {
  let demo: Demo;
  let link: string;
  let commit: string;

  it("starts with environments in it, and says that its pods are simulated", async () => {
    demo = await start();
    expect(demo.printed()).toContain("simulated");
    expect((await api(demo).overview()).simulated).toBe(true);
    await eventually(async () =>
      expect(await environments(demo)).toMatchObject({
        main: { status: "ready" },
        "fix/login": { status: "ready", labels: { team: "checkout" } },
        "chore/drop-report": { status: "ready" },
        "chore/headless-database": { status: "ready" },
        "feature/seat-map": { status: "ready", project: "tickets", access: "team" },
        "feature/waiting-list": { status: "sleeping" },
        "feature/single-sign-on": { status: "failed", cause: expect.stringContaining("jwt-secret") },
      }),
    );
  });

  it.each([
    ["fix/login", ["update ConfigMap/site", "update Deployment/frontend"]],
    ["chore/drop-report", ["delete CronJob/report", "update ConfigMap/site", "update Deployment/frontend"]],
    ["chore/headless-database", ["replace Service/mysql", "update ConfigMap/site", "update Deployment/frontend"]],
    ["main", []],
  ])("has the expected preview for %s", async (branch, expected) => {
    const { changes } = await api(demo).plan({ project: "shop", branch });
    const actions = changes.filter(changesCluster).map(({ action, kind, name }) => `${action} ${kind}/${name}`);
    expect(actions.sort()).toEqual(expected);
  });

  it("has a project with components, in which a newer commit changes only its own", async () => {
    const { changes, warnings } = await api(demo).plan({ project: "tickets", branch: "feature/seat-map" });
    expect([...warnings, ...changes.filter(changesCluster).map(({ name }) => name)]).toEqual(["web"]);
  });

  it("has a private address, which a guest's request wakes and which is checked before it is ready", async () => {
    const { name, url } = (await environments(demo))["feature/waiting-list"];
    expect((await open(url)).status).toBe(401);
    const guest = { "x-offshoot-token": (await api(demo).createShare(name, {})).token };
    await eventually(async () => expect((await open(url, guest)).html).toContain("your application would answer"));
    await eventually(async () => expect((await api(demo).status(name)).status).toBe("ready"));
    expect(JSON.stringify(await api(demo).status(name))).toContain("answers 200");
  });

  it("has a variable that is set over the manifests", async () => {
    const { overrides } = await api(demo).env((await environments(demo))["feature/seat-map"].name);
    expect(overrides).toMatchObject([{ workload: "Deployment/api", name: "LOG_LEVEL", value: "debug" }]);
  });

  it("has a leftover that can be recovered as it is, and warns of no lost control namespace", async () => {
    await eventually(async () => {
      const names = (await api(demo).queue({ origin: "leftover" })).items.map(({ name }) => name);
      const { items } = await api(demo).reviewBulk({ type: "recover", names });
      expect(items).toMatchObject([{ branch: "fix/seat-prices", changes: [] }]);
    });
    expect(await api(demo).overview()).not.toHaveProperty("losses");
  });

  it("has branches left to launch, with no warning or blocker", async () => {
    const unlaunched = (await api(demo).branches("shop")).items.filter(({ environment }) => !environment);
    expect(unlaunched.map(({ name }) => name)).toEqual([
      "feature/search",
      "feature/dark-mode",
      "feature/recommendations",
      "feature/gift-cards",
    ]);
    for (const { name } of unlaunched) {
      expect(await api(demo).plan({ project: "shop", branch: name })).toMatchObject({ warnings: [], blockers: [] });
    }
  });

  it("shows an environment's name and commit at its link, and follows a redeploy", async () => {
    const before = (await environments(demo))["fix/login"];
    link = before.url;
    const { html } = await open(link);
    for (const shown of [before.name, before.commit, "Simulated"]) expect(html).toContain(shown);

    commit = await demo.commit("fix/login", "Try again");
    await api(demo).run({ type: "redeploy", name: before.name }, { wait: "ready" });
    await eventually(async () => expect((await open(link)).html).toContain(commit));
    expect((await open(link.replace(before.name, "nobody"))).status).toBe(404);
  });

  it("does what Getting started says", async () => {
    const home = join(folder, "home");
    mkdirSync(join(home, ".local/share/offshoot"), { recursive: true });
    symlinkSync(data, join(home, ".local/share/offshoot/demo"));
    writeFileSync(join(home, ".gitconfig"), "[user]\nname = developer\nemail = developer@example.com\n");
    const script = runnableBlocks("docs/getting-started.md").join("\n");
    expect(await typeIn(script, { cwd: home, env: { HOME: home } })).toContain("CHF");
    await eventually(async () => expect((await environments(demo))["feature/single-sign-on"].status).toBe("ready"));
  });

  it("refuses a second start on the same data, and the first carries on", async () => {
    expect(refusal(["--data", data])).toContain(`as process ${demo.pid}`);
    expect(await demo.kubectl("get", "nodes")).toContain("Ready");
  });

  it("leaves no process when it is killed", async () => {
    await api(demo).run({ type: "teardown", name: (await environments(demo)).main.name }, { wait: "applied" });
    await demo.kubectl("create", "configmap", "last-words");
    expect(processes()).toContainEqual({ pid: expect.any(Number), command: expect.stringContaining("kube-apiserver") });
    await demo.stop("SIGKILL");
    await expectAllGone(demo);
  });

  it("has all its data and the same links after that, and launches nothing again", async () => {
    // With no `exec`, a shell stands between npm and the demo, as it does under npx.
    const scripts = { demo: `"${process.execPath}" "${cli}" demo` };
    writeFileSync(join(folder, "package.json"), JSON.stringify({ scripts }));
    demo = await start({ command: ["npm", "run", "--no-update-notifier", "demo", "--"], cwd: folder });
    expect(await demo.kubectl("get", "configmap", "last-words", "-o", "name")).toBe("configmap/last-words\n");
    await eventually(async () => expect((await open(link)).html).toContain(commit));
    expect(await demo.kubectl("logs", "-n", new URL(link).hostname.split(".")[0]!, "deploy/mysql")).toContain("mysql");
    await eventually(async () => expect(await environments(demo)).not.toHaveProperty("main"));
    expect((await environments(demo))["fix/login"]).toMatchObject({ status: "ready", commit });
  });

  it("runs the example on a cluster of the user's with --context, and stops on Ctrl-C", async () => {
    const { name } = (await environments(demo))["fix/login"];
    await api(demo).run({ type: "teardown", name }, { wait: "ready" });
    const own = await start({ args: ["--context", "offshoot-sandbox"], env: { KUBECONFIG: demo.kubeconfig } });
    expect(own.printed()).not.toContain("simulated");
    expect(readFileSync(own.config, "utf8")).not.toMatch(/gate|access:|checks:/);
    expect(await api(own).overview()).toMatchObject({ simulated: false, cluster: "offshoot-sandbox" });
    const url = `http://${name}.localhost`;
    await eventually(async () =>
      expect((await environments(own))["fix/login"]).toMatchObject({ status: "ready", url }),
    );
    expect(await own.stop("SIGINT")).toBe(0);
  });

  it("leaves no process when npm, which started it, is killed", async () => {
    await demo.stop("SIGKILL");
    await expectAllGone(demo);
  });

  it("has stopped every server by the time it exits on Ctrl-C", async () => {
    demo = await start();
    expect(await demo.stop("SIGINT")).toBe(0);
    expect(processes().filter(({ command }) => !command.startsWith("/bin/sh"))).toEqual([]);
    await expectAllGone(demo);
  });

  it("adds a second cluster, whose environments have links of their own", async () => {
    demo = await start({ args: ["--second-cluster"] });
    const request = { project: "tickets", branch: "feature/refunds", cluster: "second" };
    await eventually(async () => expect((await api(demo).plan(request)).blockers).toEqual([]));
    const { status, url } = await api(demo).run({ type: "deploy", request }, { wait: "ready" });
    expect(status).toBe("ready");
    expect(new URL(url!).port).not.toBe(new URL(link).port);
    expect((await open(url!)).status).toBe(401);
  });

  it("stops, and says why, when one of the cluster's servers dies", async () => {
    const scheduler = processes().find(({ command }) => /^(?!\/bin\/sh )\S*kube-scheduler /.test(command))!;
    process.kill(scheduler.pid, "SIGKILL");
    await expectAllGone(demo);
    expect(await demo.stop()).toBe(1);
    await eventually(() => expect(demo.printed()).toContain("The sandbox's kube-scheduler ended (SIGKILL)"));
  });

  it("never changed the user's kubeconfig", () => {
    expect([readFileSync(theirs, "utf8"), statSync(theirs).mtimeMs]).toEqual(["{ not a kubeconfig", untouched]);
  });
});

describe("a demo that cannot start", () => {
  it("does not write over files that are not its own", () => {
    const project = join(folder, "project");
    mkdirSync(project);
    writeFileSync(join(project, "offshoot.yaml"), "mine");
    expect(refusal(["--data", project])).toContain("new or empty folder");
    expect(readdirSync(project)).toEqual(["offshoot.yaml"]);
  });

  it("says when the data folder is a file", () => {
    expect(refusal(["--data", theirs])).toContain("cannot be used as the data folder");
  });

  it("lists the contexts when one is misspelt", () => {
    const KUBECONFIG = join(folder, "one-context");
    writeFileSync(KUBECONFIG, "contexts: [{name: kind, context: {cluster: kind, user: kind}}]");
    const said = refusal(["--data", join(folder, "unused"), "--context", "knid"], { ...process.env, KUBECONFIG });
    expect(said).toMatch(/no context "knid".*\bkind\b/);
  });

  it("offers --context when the cluster's programs are not to be had", () => {
    const bin = join(folder, "bin");
    mkdirSync(bin);
    const git = spawnSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).stdout.trim();
    writeFileSync(join(bin, "git"), `#!/bin/sh\nexec "${git}" "$@"\n`, { mode: 0o755 });
    // fetch refuses port 1 by itself, so no request leaves.
    const env = { PATH: bin, XDG_CACHE_HOME: join(folder, "cache"), OFFSHOOT_DOWNLOAD_MIRROR: "http://127.0.0.1:1" };
    const said = refusal(["--data", join(folder, "offline")], env as unknown as NodeJS.ProcessEnv);
    expect(said).toContain("could not get them");
    expect(said).toContain("offshoot demo --context NAME");
  });
});
