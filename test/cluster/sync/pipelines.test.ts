import { test } from "vitest";
import { settings, Site } from "./fixture";

// Deliveries are all that Offshoot hears of these pipelines.
const site = new Site();
const noToken = { poll: "1d", tokenEnv: undefined, launch: "merge-requests", deployOn: "pipeline" };
const app = { "app.yaml": settings("hello") };

const gitlab = site.shop("gitlab", noToken, {}, { ...app, ".gitlab-ci.yml": "build: {script: make}" });
test.concurrent(
  "on GitLab, neither a schedule nor a scan nor a bot is a build, and a merged result is",
  async ({ expect }) => {
    const { forge } = gitlab;
    const push = forge.push("feature");
    const opened = forge.open("feature");
    await gitlab.deliver(opened);
    for (const source of ["schedule", "security_orchestration_policy", "parent_pipeline"])
      expect(await gitlab.deliver(forge.setPipeline(push, "success", { source }))).toMatchObject({
        outcome: "ignored",
      });
    expect(await gitlab.deliver(forge.setStatus(push, "some-bot", "success"))).toMatchObject({ outcome: "pending" });

    const merged = [forge.mergedResult(opened.request), "running", { request: opened.request.number }] as const;
    await gitlab.deliver(forge.setPipeline(...merged));
    expect(await gitlab.deliver(forge.setPipeline(push, "success"))).toMatchObject({ outcome: "pending" });
    expect(await gitlab.deliver(forge.setPipeline(merged[0], "success", merged[2]))).toMatchObject({
      outcome: "deployed",
    });
    await gitlab.becomes(gitlab.nameOf("feature"), { commit: push.commit });
  },
);

const withToken = site.shop("gitlab", { poll: "1d", launch: "merge-requests" });
test.concurrent("with a token, one pipeline's delivery does not speak for the commit's others", async ({ expect }) => {
  const { forge } = withToken;
  const push = forge.push("feature");
  const opened = forge.open("feature");
  forge.setPipeline(push, "running", { request: opened.request.number });
  await withToken.deliver(opened);
  expect(await withToken.deliver(forge.setPipeline(push, "success"))).toMatchObject({ outcome: "pending" });
});

const workflows = {
  ".github/workflows/lint.yml": "on: push",
  ".github/workflows/ci.yml": "on: pull_request",
  ".github/workflows/docs.yml": "on: {pull_request: {paths: [docs/**]}}",
};
const github = site.shop("github", noToken, {}, { ...app, ...workflows });
test.concurrent(
  "on GitHub, every workflow that must run or has begun is waited for, in any order",
  async ({ expect }) => {
    const { forge } = github;
    const push = forge.push("feature");
    const outcome = async (...args: Parameters<typeof github.deliver>) => (await github.deliver(...args)).outcome;
    await github.deliver(forge.setPipeline(push, "success", { workflow: "lint.yml" }));
    expect(await outcome(forge.open("feature"))).toBe("pending");
    expect(await outcome(forge.setStatus(push, "some-bot", "success"))).toBe("pending");
    expect(await outcome(forge.setPipeline(push, "success", { source: "schedule" }))).toBe("ignored");
    expect(await outcome(forge.setPipeline(push, "running", { workflow: "docs.yml" }))).toBe("pending");
    const overtaken = forge.setPipeline(push, "running");
    expect(await outcome(forge.setPipeline(push, "success"))).toBe("pending");
    expect(await outcome(overtaken)).toBe("pending");
    expect(await outcome(forge.setPipeline(push, "success", { workflow: "docs.yml" }))).toBe("deployed");
  },
);
