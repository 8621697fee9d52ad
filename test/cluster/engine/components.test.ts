import { renameSync } from "node:fs";
import { expect, vi } from "vitest";
import type { DeployRequest } from "@/lib/model/request";
import { run } from "@/lib/operations/begin";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { drift } from "@/lib/queries/drift";
import { compare, history } from "@/lib/queries/history";
import { queue } from "@/lib/queries/stale/queue";
import { checkRemotes } from "@/lib/service/doctor/remotes";
import { actionsOf, scenario, testContext, type TestEnvironment } from "@/test/support/environment";
import { deployment } from "@/test/support/objects";
import { hasRegistry, startRegistry } from "@/test/support/registry";
import { folder, load, refusal, repository } from "@/test/unit/projects/fixtures";

const idle = (name: string, container: object) => JSON.stringify(deployment(name, container, { replicas: 0 }));

/** No image is named after its component, and both repositories have the branch `topic`. */
async function shop(app: TestEnvironment, { served = false, registry = "example.test" } = {}) {
  vi.stubEnv("XDG_CACHE_HOME", folder());
  const [source, web, api] = [repository(), repository(), repository()];
  source.commit({
    "deploy/web.json": idle("web", { image: `${registry}/front:\${WEB_BRANCH_SLUG}` }),
    "deploy/api.json": idle("api", { image: "back" }),
    "deploy/search.json": idle("search", { image: "example.test/find:${SEARCH_COMMIT}", imagePullPolicy: "Always" }),
    "search/code": "1",
  });
  for (const each of [web, api]) {
    each.git(["checkout", "-qb", "topic"]);
    each.commit({ name: each.path });
  }
  const components = { web: { git: web.path }, api: { git: api.path, fallback: "main" }, search: { paths: "search" } };
  const images = { back: `${registry}/back:\${API_BRANCH_SLUG}` };
  const project = { source: { git: source.path }, manifests: "deploy", components, images };
  const context = testContext({ projects: await load(JSON.stringify({ projects: { shop: project } })), served });
  const { name } = app;
  const deploy = (request: DeployRequest = {}) =>
    run(context, { type: "deploy", request: { name, ...request } }, "applied");
  return {
    source,
    web,
    api,
    context,
    deploy,
    launch: (request: DeployRequest = {}) => deploy({ project: "shop", branch: "topic", ...request }),
    plan: (request: DeployRequest = {}) => planDeploy(context, { name, ...request }),
    updated: async (request?: DeployRequest) =>
      Object.entries(actionsOf(await deploy(request))).flatMap(([label, action]) => (action === "update" ? label : [])),
    runs: async (component: string) => (await app.record()).components?.find((each) => each.name === component),
  };
}

scenario(
  "a commit restarts only what uses it, and a digest, a comparison and a rollback cover them all",
  async ({ app }) => {
    const { source, web, api, context, launch, plan, deploy, updated, runs } = await shop(app);
    await launch();
    const first = await runs("web");
    const { digest } = await plan();
    const [inWeb, inApi] = [web.commit({ a: "1" }), api.commit({ a: "2" })];
    expect((await refusal(deploy({ digest }))).code).toBe("stale-plan");

    // A pipeline's commit is its own repository's, and the other's pipeline may still be running.
    expect(await updated({ commit: inWeb.slice(0, 8) })).toEqual(["Deployment/web"]);
    expect(await updated()).toEqual(["Deployment/api"]);
    source.commit({ "readme.txt": "" });
    expect(await updated()).toEqual([]);
    source.commit({ "search/code": "2" });
    expect(await updated()).toEqual(["Deployment/search"]);
    expect((await drift(context, app.name)).items).toEqual([]);
    const { from, to } = await compare(context, { from: `${app.name}@1`, to: app.name });
    expect([from.components?.[0], to.components?.[1]]).toMatchObject([first, { commit: inApi }]);
    expect((await history(context, app.name)).items[2]?.components?.[0]).toMatchObject({ commit: inWeb });

    renameSync(api.path, `${api.path}-away`);
    try {
      expect((await refusal(deploy())).message).toMatch(/^The component api: There is no Git repository/);
      const checks = await Promise.all(checkRemotes(context.projects, Date));
      expect(JSON.stringify(checks)).toContain("components.api.git");
      await deploy({ revision: 1 });
      expect(await runs("web")).toEqual(first);
    } finally {
      renameSync(`${api.path}-away`, api.path);
    }
  },
);

scenario.skipIf(!hasRegistry)("one component's commit does not pull in another's moving tag", async ({ app }) => {
  const registry = await startRegistry("none");
  try {
    const { web, launch, updated } = await shop(app, { registry: registry.host });
    const pushImages = () => Promise.all([registry.push("front:topic"), registry.push("back:topic")]);
    await pushImages();
    await launch();
    await pushImages();
    expect(await updated({ commit: web.commit({ a: "1" }) })).toEqual(["Deployment/web"]);
    expect(await updated({ options: { redeploy: true } })).toContain("Deployment/api");
  } finally {
    await registry.stop();
  }
});

scenario("an override is a branch, a tag or a commit, and holds until it is cleared", async ({ app }) => {
  const { api, launch, deploy, runs } = await shop(app);
  api.git(["tag", "-am", "Release", "v1", "main"]);
  await launch({ components: { api: "v1" } });
  await deploy();
  expect(await runs("api")).toMatchObject({ branch: "v1", commit: api.first, origin: "override" });
  await deploy({ components: { api: api.first.slice(0, 10) } });
  expect(await runs("api")).toMatchObject({ branch: api.first.slice(0, 10), commit: api.first });
  await deploy({ components: { api: null } });
  expect(await runs("api")).toMatchObject({ branch: "topic", origin: "branch" });

  const refused: [DeployRequest, string][] = [
    [{ branch: "nowhere" }, 'No repository of shop has a branch or tag named "nowhere"'],
    [{ components: { apu: "main" } }, 'no component named "apu"'],
    [{ components: { api: "nowhere" } }, 'api: Its repository has no branch, tag or commit named "nowhere"'],
    [{ components: { api: "fork:1" } }, "api cannot be set to"],
    [{ commit: "a".repeat(40) }, "No repository of shop has the commit"],
    [{ parameters: { API_COMMIT: "x" } }, "API_COMMIT is filled in by Offshoot"],
  ];
  for (const [request, message] of refused) expect((await refusal(deploy(request))).message).toContain(message);
});

scenario("a fork's commit is deployed only through its request, and with approval", async ({ app }) => {
  const { web, api, launch, deploy, runs } = await shop(app, { served: true });
  const commit = web.git(["commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}"]);
  web.git(["update-ref", "refs/pull/1/head", commit]);
  api.git(["update-ref", "refs/pull/1/head", "topic"]);
  for (const request of [{ commit }, { commits: { web: commit } }, { components: { web: commit } }])
    expect((await refusal(launch(request))).code).toBe("fork-commit");

  const branch = "fork:web:1";
  expect(await refusal(launch({ branch }))).toMatchObject({ code: "approval-needed", plan: { forkCommit: commit } });
  await launch({ branch, options: { approve: commit } });
  expect([await runs("web"), await runs("api")]).toMatchObject([{ commit }, { branch: "main" }]);
  await deploy({ options: { redeploy: true } });
});

scenario("a colleague may redeploy the newest commits, and only the owner chooses others", async ({ app }) => {
  const { source, web, context, launch, runs } = await shop(app, { served: true });
  source.commit({ "readme.txt": "" });
  await launch();
  const rights = { name: "colleague", id: "colleague", role: "developer" as const, projects: {}, authorIn: [] };
  const deploy = (request: DeployRequest) =>
    run(
      { ...context, actor: { name: "colleague", id: "colleague", rights } },
      { type: "deploy", request: { name: app.name, ...request } },
      "applied",
    );
  const choices: DeployRequest[] = [
    { components: { api: "main" } },
    { components: { api: null } },
    { commits: { web: web.first } },
    { commit: (await runs("search"))?.commit },
  ];
  for (const request of choices) expect((await refusal(deploy(request))).code).toBe("not-allowed");
  const commit = web.commit({ a: "1" });
  expect((await deploy({ commits: { web: commit } })).components?.[0]).toMatchObject({ commit });
});

scenario(
  "a clone has each component's commit and override, and its branch then moves only the others",
  async ({ app }) => {
    const { web, context, launch, deploy } = await shop(app);
    const { components } = await launch({ components: { api: "main" } });
    const newer = web.commit({ a: "1" });
    const [same, upgraded] = [`${app.name}-same`, `${app.name}-next`];
    expect(await deploy({ name: same, cloneFrom: app.name })).toMatchObject({ components, problems: [] });
    expect(await deploy({ name: upgraded, cloneFrom: app.name, branch: "topic" })).toMatchObject({ problems: [] });
    expect((await context.store.read(same))?.components).toEqual(components);
    expect((await context.store.read(upgraded))?.components).toMatchObject([
      { commit: newer },
      ...components!.slice(1),
    ]);
    for (const name of [same, upgraded]) await run(context, { type: "teardown", name }, "applied");
  },
);

scenario("it is stale once no repository has its branch, and is torn down while one is away", async ({ app }) => {
  const { web, api, context, launch } = await shop(app);
  await launch();
  const reasons = async () => (await queue(context, { q: app.name })).items.flatMap((item) => item.reasons);
  for (const each of [web, api]) {
    expect(await reasons()).toEqual([]);
    each.git(["checkout", "-q", "main"]);
    each.git(["branch", "-qD", "topic"]);
  }
  expect(await reasons()).toMatchObject([{ code: "branch-deleted" }]);

  renameSync(api.path, `${api.path}-away`);
  try {
    expect(await reasons()).toEqual([]);
    await run(context, { type: "teardown", name: app.name, request: {} }, "applied");
    expect((await app.record()).intent).toMatch(/^delet/);
  } finally {
    renameSync(`${api.path}-away`, api.path);
  }
});
