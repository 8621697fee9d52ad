import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it, type TestContext } from "vitest";
import { parse } from "yaml";
import { kubectl } from "@/test/support/kubectl";
import { kubeconfigWith } from "@/test/support/proxy";
import { startServer } from "@/test/support/server";
import { user } from "./harness";

const examples = join(import.meta.dirname, "..", "..", "..", "examples", "ci");
const gitlab = parse(readFileSync(join(examples, "gitlab-ci.yml"), "utf8"));
const github = parse(readFileSync(join(examples, "github-workflow.yml"), "utf8"));
const [first, second] = ["1", "2"].map((digit) => digit.repeat(40));

/** A runner with the example's manifests checked out, and a namespace that environments share. */
async function runner(context: TestContext, served: boolean) {
  const job = user(context);
  const { name, control, env, folder } = job;
  cpSync(join(examples, "review"), join(folder, "review"), { recursive: true });
  await kubectl(["create", "namespace", name]);
  if (served) {
    const project = { source: { directory: "." }, namespace: name, url: "https://${ENVIRONMENT}.example.com" };
    const config = job.write("server.yaml", JSON.stringify({ projects: { shop: project } }));
    const server = await startServer({ config, env: { OFFSHOOT_NAMESPACE: control } });
    context.onTestFinished(async () => void (await server.stop()));
    Object.assign(env, { OFFSHOOT_SERVER: server.origin, OFFSHOOT_TOKEN: server.token, KUBECONFIG: "none" });
  }
  Object.assign(env, { CI: "true", MYSQL_PASSWORD: "it's $ecret: #1" });
  return {
    ...job,
    read: (file: string) => readFileSync(join(folder, file), "utf8"),
    objects: async () => {
      const { items } = JSON.parse(await kubectl(["-n", name, "get", "deploy,svc,pvc,secret,ingress", "-o", "json"]));
      return Object.fromEntries(items.map((item: any) => [`${item.kind}/${item.metadata.name}`, item]));
    },
  };
}

describe.concurrent("the example pipelines", { timeout: 480_000 }, () => {
  it.for(["on the cluster", "through a server"])("GitLab's deploys, updates and stops %s", async (way, context) => {
    const { expect } = context;
    const served = way === "through a server";
    const { name, env, shell, run, json, read, objects } = await runner(context, served);
    const slug = "review-fix-login-a1b2c3";
    Object.assign(env, gitlab.review.variables, {
      GITLAB_CI: "true",
      CI_COMMIT_REF_NAME: "Fix/login#1",
      CI_COMMIT_SHA: first,
      CI_ENVIRONMENT_SLUG: slug,
      KUBE_NAMESPACE: name,
      REVIEW_DOMAIN: `${name}.example.com`,
      OFFSHOOT_PROJECT: served ? "shop" : "",
    });
    // The kubeconfig of GitLab's agent has a context for each agent, and no current one.
    const KUBE_CONTEXT = "acme/cluster:review";
    const agent = await kubeconfigWith((config) => {
      config.contexts[0].name = KUBE_CONTEXT;
      delete config["current-context"];
    });
    context.onTestFinished(agent.remove);
    const exported = served ? [] : [`export KUBECONFIG=${agent.path} KUBE_CONTEXT=${KUBE_CONTEXT}`];
    const script = (job: string) => [...exported, ...gitlab[job].script].join("\n");
    const launch = await shell(script("review"));
    expect(launch.stdout + launch.stderr).not.toContain(env.MYSQL_PASSWORD);
    const link = env.OFFSHOOT_SERVER ? `${env.OFFSHOOT_SERVER}/go/${slug}` : `https://${slug}.${name}.example.com`;
    expect(read(gitlab.review.artifacts.reports.dotenv).split("\n")).toContain(
      `${gitlab.review.environment.url.slice(1)}=${link}`,
    );
    const before = await objects();
    expect(atob(before[`Secret/${slug}-mysql`].data.password)).toBe(env.MYSQL_PASSWORD);

    env.CI_COMMIT_SHA = second;
    await shell(gitlab.review.script.join("\n"));
    expect(await json(0, ["status", slug])).toMatchObject({ status: "ready", branch: "Fix/login#1", commit: second });
    const updated = await objects();
    expect(updated[`Deployment/${slug}-frontend`].metadata.generation).toBe(2);
    expect(updated[`Deployment/${slug}-mysql`].metadata.generation).toBe(1);

    if (served) {
      const claim = `PersistentVolumeClaim/${slug}-mysql`;
      expect((await run(2, ["reset", slug])).stderr).toContain("--yes");
      expect(await json(0, ["reset", slug, "--yes"])).toMatchObject({ status: "ready", commit: second });
      expect((await objects())[claim].metadata.uid).not.toBe(before[claim].metadata.uid);
    }

    await kubectl(["-n", name, "create", "secret", "generic", "theirs"]);
    const stop = script(gitlab.review.environment.on_stop);
    await shell(stop);
    expect(Object.keys(await objects())).toEqual(["Secret/theirs"]);
    await shell(stop);
  });

  it("GitHub's tears down also a request with conflicts, and runs none of its code then", ({ expect }) => {
    expect(github.on.pull_request.types).not.toContain("closed");
    expect(github.on.pull_request_target).toEqual({ types: ["closed"] });
    expect(github.jobs.deploy.if).toMatch(/^github.event_name == 'pull_request' &&/);
    expect(github.jobs.teardown.if).toMatch(/^github.event_name == 'pull_request_target' &&/);
    for (const { run } of github.jobs.teardown.steps) expect(run).toMatch(/^(npm install --global|offshoot) [^{]*$/);
  });

  it("GitHub's deploys a pull request's head, and tears it down by its branch", async (context) => {
    const { expect } = context;
    const { env, shell, json, write, read, objects } = await runner(context, true);
    const pull_request = { head: { ref: "fix/login", sha: first, repo: { id: 1 } }, base: { repo: { id: 1 } } };
    Object.assign(env, {
      GITHUB_ACTIONS: "true",
      GITHUB_EVENT_NAME: "pull_request",
      GITHUB_SHA: second,
      FRONTEND_IMAGE: "web:1",
      GITHUB_EVENT_PATH: write("event.json", JSON.stringify({ pull_request })),
      GITHUB_OUTPUT: write("output", ""),
      GITHUB_STEP_SUMMARY: write("summary", ""),
    });
    await shell(github.jobs.deploy.steps.at(-1).run);
    const [environment] = (await json(0, ["list"])).items;
    expect(environment).toMatchObject({ branch: "fix/login", commit: first, status: "ready" });
    expect(read("output").split("\n")).toContain(`url=${environment.url}`);
    const link = `${env.OFFSHOOT_SERVER}/go/${environment.name}`;
    expect(read("output").split("\n")).toContain(`link=${link}`);
    expect(read("summary")).toMatch(new RegExp(`^### .*: ready\n\n<${link}>.*- create \`Deployment`, "s"));

    env.GITHUB_EVENT_NAME = "pull_request_target";
    const fromDefault = { pull_request, repository: { default_branch: "fix/login" } };
    write("event.json", JSON.stringify(fromDefault));
    await shell(github.jobs.teardown.steps.at(-1).run);
    expect(await json(0, ["status", environment.name])).toMatchObject({ status: "ready" });
    write("event.json", JSON.stringify({ pull_request }));

    await json(0, ["hold", environment.name, "--reason", "Testing"]);
    for (const command of [["redeploy"], ["teardown", "--yes"]]) {
      expect((await json(2, [...command, environment.name])).error.code).toBe("held");
    }
    await shell(`${github.jobs.teardown.steps.at(-1).run} --ignore-hold`);
    expect(await objects()).toEqual({});
  });
});
