import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { componentsOf, repositoriesOf } from "@/lib/config/components";
import { folder, load, refusal, repository, serveOverHttp } from "./fixtures";

const source = { git: "https://git.example.com/acme/deploy.git", tokenEnv: "SHOP_TOKEN" };
const shop = (project: object) => load(JSON.stringify({ projects: { shop: { source, ...project } } }));

test("the source's and the forge's tokens go only to components on their host", async () => {
  const components = {
    web: { git: "https://git.example.com/acme/web.git" },
    own: { git: "https://git.example.com/acme/own.git", tokenEnv: "OWN" },
    ssh: { git: "git@git.example.com:acme/ssh.git" },
    plain: { git: "http://git.example.com/acme/plain.git" },
    port: { git: "https://git.example.com:8443/acme/port.git" },
    other: { git: "https://git.example.com.example.org/acme/other.git" },
  };
  const project = (await shop({ components, forge: { type: "gitlab", tokenEnv: "API" } })).require("shop");
  const rows = repositoriesOf(project).map(({ name, source: { tokenEnv }, forge }) => [
    name,
    tokenEnv,
    forge?.tokenEnv,
    forge?.deployOn,
  ]);
  expect(rows).toEqual([
    ["source", "SHOP_TOKEN", "API", "pipeline"],
    ["web", "SHOP_TOKEN", "API", "pipeline"],
    ["own", "OWN", "API", "pipeline"],
    ["ssh", undefined, "API", "pipeline"],
    ["plain", undefined, undefined, "push"],
    ["port", undefined, undefined, "push"],
    ["other", undefined, undefined, "push"],
  ]);
});

test("components in one repository share it, and its fallback", async () => {
  const git = "https://git.example.com/acme/services";
  const components = {
    cart: { git: `${git}.git`, paths: "cart", fallback: "develop" },
    search: { git, paths: "search" },
    docs: { paths: "docs" },
  };
  const project = (await shop({ source: { ...source, fallback: "stable" }, components })).require("shop");
  expect(componentsOf(project).map((each) => `${each.name} ${each.repository.name} ${each.fallback}`)).toEqual([
    "source source stable",
    "cart cart develop",
    "search cart develop",
    "docs source stable",
  ]);
});

test("any component of a repository may give its token and its deployOn", async () => {
  const git = "https://example.org/acme/services";
  const components = {
    cart: { git, paths: "cart" },
    search: { git, paths: "search", tokenEnv: "OWN", deployOn: "pipeline" },
  };
  const project = (await shop({ components, forge: { type: "gitlab", webhookSecretEnv: "HOOK" } })).require("shop");
  expect(repositoriesOf(project)[1]).toMatchObject({ source: { tokenEnv: "OWN" }, forge: { deployOn: "pipeline" } });
});

const paths = { paths: "web" };
test.each<[object, string]>([
  [{ components: { web: { fallback: "main" } } }, "web needs git, paths or both"],
  [{ components: { source: paths } }, "source is not a name that a component can have"],
  [{ components: { web: { paths: "../web" } } }, "not a path inside the repository"],
  [{ components: { web: { ...paths, fallback: "a b" } } }, "not a branch's name"],
  [{ components: { web: { git: "https://me:hunter2@example.com/web" } } }, "has a password in its address"],
  [{ components: { "a-b": paths, a_b: paths } }, "gives ${A_B_COMMIT}, and so does the component a-b"],
  [{ components: { web: paths }, parameters: { WEB_BRANCH: { default: "x" } } }, "so does the parameter WEB_BRANCH"],
  [{ components: { web: paths }, source: { directory: "." } }, "the source is no repository"],
  [{ components: { web: { git: "../web", deployOn: "pipeline" } } }, "no way to hear from the forge"],
])("%j is refused", async (project, message) => {
  expect((await refusal(shop(project))).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test("a component is fetched without its files, again and again, and its paths have the commit that Git gives", async () => {
  const cache = folder();
  vi.stubEnv("XDG_CACHE_HOME", cache);
  vi.stubEnv("SHOP_TOKEN", "token");
  const remote = repository();
  remote.git(["config", "uploadpack.allowFilter", "true"]);
  const git = `${(await serveOverHttp(remote.path, "token")).origin}/shop.git`;
  const projects = await shop({ components: { web: { git, tokenEnv: "SHOP_TOKEN" } } });
  const web = projects.git(repositoriesOf(projects.require("shop"))[1]!);

  for (let round = 0; round < 4; round++) {
    const head = remote.commit({ [round % 3 ? "other/file" : "web/file"]: `${round}` });
    const { head: found, touched } = (await web.describe(head, ["web", "libs"]))!;
    expect([found.commit, touched?.commit]).toEqual([
      head,
      remote.git(["log", "-1", "--format=%H", "--", "web", "libs"]),
    ]);
  }
  const root = join(cache, "offshoot", "git");
  const kept = join(root, readdirSync(root)[0]!, "repository");
  const types = execFileSync("git", [
    `--git-dir=${kept}`,
    "cat-file",
    "--batch-all-objects",
    "--batch-check=%(objecttype)",
  ]);
  expect(new Set(types.toString().match(/\w+/g))).toEqual(new Set(["commit", "tree"]));

  const commit = remote.commit({ ".github/workflows/büild.yml": "on: push", "other/file": "Not needed" });
  const read = async (root: string) => [
    readdirSync(root),
    readFileSync(join(root, ".github/workflows/büild.yml"), "utf8"),
  ];
  for (const wanted of [{ commit }, {}])
    expect(await web.readFiles(wanted, [".github/workflows", "Jenkinsfile"], read)).toEqual([[".github"], "on: push"]);
});

test("paths give Git's own commit after merges and renames, and as patterns", async () => {
  vi.stubEnv("XDG_CACHE_HOME", folder());
  const remote = repository();
  remote.commit({ "web/a.ts": "1", "api/a.go": "1", "old/file": "1" });
  remote.git(["checkout", "-qb", "side"]);
  remote.commit({ "web/b.ts": "1", "docs/a.md": "1" });
  remote.git(["checkout", "-q", "main"]);
  remote.commit({ "web/c.ts": "1" });
  remote.git(["mv", "old", "new"]);
  remote.commit({ "api/a.md": "1" });
  remote.git(["merge", "-qm", "Merge", "side"]);
  const head = remote.commit({ "readme.txt": "1" });
  const projects = await shop({ components: { web: { git: remote.path } } });
  const web = projects.git(repositoriesOf(projects.require("shop"))[1]!);
  for (const paths of [["web"], ["./docs/"], ["old"], ["new"], ["*.go"], ["api", ":!*.md"], ["."]])
    expect((await web.describe(head, paths))?.touched?.commit, paths.join()).toBe(
      remote.git(["log", "-1", "--format=%H", "--", ...paths]),
    );
});
