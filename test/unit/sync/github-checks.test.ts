import { expect, test } from "vitest";
import { githubWorkflows } from "@/lib/forges/github-api";
import { parseWorkflow, triggered } from "@/lib/forges/workflows";
import { connect } from "./connect";

/** A request whose commit has these workflows, in a repository where Actions have run. */
async function openRequest(workflows: Record<string, string>, required?: string[]) {
  const { local, api, clock } = await connect("github", { required });
  const before = local.push("main");
  local.setPipeline(before, "success", { workflow: "release.yml" });
  const files = Object.entries(workflows).map(([name, on]) => [`.github/workflows/${name}`, `on: ${on}`]);
  const push = local.push("feature", Object.fromEntries(files));
  const { number } = local.open("feature").request;
  clock.time = Date.now();
  const subject = { ...push, request: await api.request(number) };
  const later = () => void (clock.time += 3 * 60_000);
  return { local, before, push, later, verdict: async () => (await api.pipeline(subject)).state };
}

test.each(["push", "pull_request"])(
  "a bot's status is no build before a workflow on %s has registered, however late",
  async (on) => {
    const { local, push, later, verdict } = await openRequest({ "ci.yml": on });
    local.setStatus(push, "some-bot", "success");
    expect(await verdict()).toBe("building");
    later();
    expect(await verdict()).toBe("building");
    local.setPipeline(push, "success");
    expect(await verdict()).toBe("built");
  },
);

test("a quick workflow is no build while another has yet to register, or an older run of its own goes on", async () => {
  const { local, push, verdict } = await openRequest({ "lint.yml": "push", "ci.yml": "[push, pull_request]" });
  local.setPipeline(push, "success", { workflow: "lint.yml" });
  expect(await verdict()).toBe("building");
  local.setPipeline(push, "running");
  local.setPipeline(push, "success", { source: "pull_request" });
  expect(await verdict()).toBe("building");
  local.setPipeline(push, "success");
  expect(await verdict()).toBe("built");
});

test("a workflow that depends on the changed files is waited for only for a while", async () => {
  const { local, push, later, verdict } = await openRequest({ "docs.yml": "{push: {paths: [docs/**]}}" });
  local.setStatus(push, "jenkins", "success");
  expect(await verdict()).toBe("building");
  later();
  expect(await verdict()).toBe("built");
});

test("a workflow that is switched off, or for other branches, is not waited for", async () => {
  const { local, push, verdict } = await openRequest({
    "old.yml": "push",
    "release.yml": "{push: {branches: [main]}}",
  });
  local.disabledWorkflows = ["old.yml"];
  local.setStatus(push, "jenkins", "success");
  expect(await verdict()).toBe("built");
});

test("a licence bot's status alone is never a build", async () => {
  const { local, push, later, verdict } = await openRequest({});
  local.setStatus(push, "license/cla", "success");
  later();
  expect(await verdict()).toBe("none");
});

test("a system that reported on the commit before is waited for", async () => {
  const { local, before, push, verdict } = await openRequest({});
  local.setStatus(before, "jenkins", "success");
  local.setStatus(push, "some-bot", "success");
  expect(await verdict()).toBe("building");
  local.setStatus(push, "jenkins", "success");
  expect(await verdict()).toBe("built");
});

test("requiredChecks take the place of what is inferred, with no limit in time", async () => {
  const { local, push, later, verdict } = await openRequest({ "ci.yml": "push" }, ["jenkins"]);
  local.setStatus(push, "some-bot", "success");
  later();
  expect(await verdict()).toBe("building");
  local.setStatus(push, "jenkins", "success");
  expect(await verdict()).toBe("built");
});

test.each([
  ["on: push", "yes"],
  ["on:\n  push:\n  schedule: []", "yes"],
  ["on: [schedule, workflow_dispatch]", "no"],
  ["on: {push: {tags: ['v*']}}", "no"],
  ["on: {push: {branches: ['**'], tags: ['v*']}}", "yes"],
  ["on: {push: {branches: ['*']}}", "no"],
  ["on: {push: {branches: 'fix/*'}}", "yes"],
  ["on: {push: {branches: ['fix/**', '!fix/login']}}", "no"],
  ["on: {push: {branches: ['fix/[a-z]+']}}", "maybe"],
  ["on: {push: {branches-ignore: [main]}}", "yes"],
  ["on: {push: {branches-ignore: ['fix/**']}}", "no"],
  ["on: {push: {paths-ignore: ['*.md']}}", "maybe"],
  ["on: {pull_request: {branches: [1.10]}}", "yes"],
  ["on: {pull_request: {branches: [main]}}", "no"],
  ["on: {pull_request: {types: [closed]}}", "no"],
  ["on: {pull_request: {types: [opened]}}", "maybe"],
  ["on: [", "no"],
  ["- a list", "no"],
])("for fix/login with a request into 1.10, whether %j runs is %s", (text, chance) => {
  const workflows = parseWorkflow(githubWorkflows, "ci.yml", text);
  const { yes, maybe } = triggered(workflows, { pushedTo: "fix/login", request: { targetBranch: "1.10" } });
  expect(yes.length > 0 ? "yes" : maybe.length > 0 ? "maybe" : "no").toBe(chance);
});
