import { expect, it } from "vitest";
import { environmentName } from "@/lib/sources/names";
import { eventually, kubectl } from "@/test/support/kubectl";
import { configMap } from "@/test/support/objects";
import { gitea, giteaRepository, giteaUser } from "./support/gitea";
import { projectOn, serveInLab } from "./support/server";

type Repository = Awaited<ReturnType<typeof giteaRepository>>;

const secret = "a-long-enough-webhook-secret";
const events = ["push", "delete", "status", "pull_request_only", "pull_request_sync"];
const branch = "feature/cart";

const build = (repository: Repository, commit: string, state = "success") =>
  repository.api("POST", `/statuses/${commit}`, { context: "ci/build", state });
const open = (repository: Repository, head: string, user?: string) =>
  eventually(() => repository.api("POST", "/pulls", { title: "The cart", head, base: "main" }, user));
const merge = (repository: Repository, number: number) =>
  eventually(() => repository.api("POST", `/pulls/${number}/merge`, { Do: "merge" }));
const commentSays = (repository: Repository, number: number, text: string) =>
  eventually(async () =>
    expect(await repository.api("GET", `/issues/${number}/comments`)).toMatchObject([
      { body: expect.stringContaining(text) },
    ]),
  );

it("two repositories' pull requests share one environment, which goes with the last of them", async () => {
  const source = await giteaRepository({
    "commits.json": configMap("commits", { both: "${WEB_COMMIT} ${API_COMMIT}" }),
  });
  const [web, api] = [await giteaRepository({ "web.txt": "" }), await giteaRepository({ "api.txt": "" })];
  const components = { web: { git: web.url }, api: { git: api.url } };
  // The timer never comes, so all of it follows from deliveries.
  const forge = {
    type: "gitea",
    tokenEnv: "FORGE_TOKEN",
    webhookSecretEnv: "HOOK",
    launch: "merge-requests",
    poll: "1d",
  };
  const server = await serveInLab(
    { projects: { shop: projectOn(source, { components, forge }) } },
    { FORGE_TOKEN: source.token, HOOK: secret },
  );
  const inbox = () => server.json("GET", "/inbox");
  const config = { url: (await inbox()).forges[0].webhook, content_type: "json", secret };
  for (const each of [source, web, api])
    await each.api("POST", "/hooks", { type: "gitea", active: true, events, config });
  const name = environmentName({ name: "shop" }, branch);
  const runs = (ofWeb: object, ofApi: object) =>
    eventually(async () =>
      expect(await server.json("GET", `/environments/${name}`)).toMatchObject({
        status: "ready",
        components: [ofWeb, ofApi],
      }),
    );

  const inWeb = web.push(branch);
  await build(web, inWeb, "pending");
  await open(web, branch);
  await eventually(async () =>
    expect((await inbox()).pending).toMatchObject([{ commit: inWeb, repository: "web", launch: true }]),
  );
  await build(web, inWeb);
  await runs({ branch, commit: inWeb, request: { number: 1 } }, { branch: "main", commit: api.first });

  const inApi = api.push(branch);
  await build(api, inApi, "failure");
  const { html_url: url } = await open(api, branch);
  const second = web.push(branch);
  await build(web, second);
  await runs({ commit: second }, { commit: api.first, request: { url }, pending: { commit: inApi } });
  await build(api, inApi);
  await runs({ commit: second }, { branch, commit: inApi });
  expect(await kubectl(["get", "configmap", "commits", "-n", name, "-o", "jsonpath={.data.both}"])).toBe(
    `${second} ${inApi}`,
  );
  for (const [repository, commit] of [
    [web, second],
    [api, inApi],
  ] as const) {
    await commentSays(repository, 1, `**Ready** at \`${commit.slice(0, 7)}\``);
    const ours = expect.objectContaining({ context: `offshoot/${name}`, status: "success" });
    await eventually(async () =>
      expect((await repository.api("GET", `/commits/${commit}/status`)).statuses).toContainEqual(ours),
    );
  }

  const { html_url: page } = await api.api("GET", `/git/commits/${inApi}`);
  await commentSays(web, 1, `](${page}) \`Change\` by \`developer\``);
  const search = async (text: string) =>
    (await server.json("GET", `/projects/shop/branches?q=${encodeURIComponent(text)}`)).items;
  const repositories = [{ name: "web" }, { name: "api", request: { url } }];
  for (const text of [url, "#1", "The cart"])
    expect(await search(text)).toMatchObject([{ name: branch, environment: name, repositories }]);

  // A fork's branch of the same name neither joins the environment nor keeps it.
  const user = await giteaUser();
  await api.api("PUT", `/collaborators/${user}`, { permission: "read" });
  await api.api("POST", "/forks", {}, user);
  await eventually(() =>
    gitea("POST", `/repos/${user}/${api.name}/contents/theirs.txt`, { branch, content: btoa("Theirs") }, user),
  );
  await open(api, `${user}:${branch}`, user);
  await eventually(async () =>
    expect((await inbox()).pending).toMatchObject([{ branch: "fork:api:2", reason: "approval" }]),
  );

  for (const text of ["#2", "fork:api:2"])
    expect(await search(text)).toMatchObject([{ name: "fork:api:2", repositories: [{ name: "api" }] }]);

  await merge(web, 1);
  const { id: merged } = (await web.api("GET", "/branches/main")).commit;
  await runs({ commit: second, request: { state: "merged" }, pending: { commit: merged } }, { commit: inApi });
  await build(web, merged);
  await runs({ branch: "main", commit: merged }, { branch, commit: inApi });
  await server.json("POST", `/environments/${name}/redeploy?wait=ready`, {});
  await runs({ branch: "main" }, { branch });

  await merge(api, 1);
  for (const repository of [web, api]) await commentSays(repository, 1, "api#1 was merged");
  await eventually(async () => expect(await kubectl(["get", "namespace", name, "--ignore-not-found"])).toBe(""));
  expect((await inbox()).forges).toMatchObject([{ trouble: [] }]);
});
