import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { init } from "@/lib/config/init/init";
import { Projects } from "@/lib/config/projects";
import { folder, load, refusal, repository } from "./fixtures";

const object = (kind: string, more = "") => `apiVersion: v1\nkind: ${kind}\nmetadata: {name: a}\n${more}`;
const web = object("Deployment");
const chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";

async function initIn(directory: string, options = {}) {
  const result = await init({ directory, ...options });
  return { ...result, loaded: (await Projects.load(result.file)).all()[0]! };
}

test.each<[string, Record<string, string>, string[]]>([
  ["a folder", { "k8s/web.yaml": web, "compose.yaml": "services: {}" }, ["k8s"]],
  ["files with a BOM and CRLF", { "k8s/web.yml": `\uFEFF${web.replaceAll("\n", "\r\n")}` }, ["k8s"]],
  ["a folder for each service", { "k8s/web/a.yaml": web, "k8s/db/a.yaml": web }, ["k8s"]],
  ["a folder for each stage", { "deploy/prod/a.yaml": web, "deploy/review/a.yaml": web }, ["deploy/review"]],
  ["files at the top", { "web.yaml": web, "db.yaml": web, "mkdocs.yml": "a: b" }, ["db.yaml", "web.yaml"]],
  ["workloads before policies", { "a/x.yaml": object("NetworkPolicy"), "b/x.yaml": web }, ["b"]],
  ["no examples or packages", { "examples/a.yaml": web, "node_modules/k8s/a.yaml": web, "ops/a.yaml": web }, ["ops"]],
  ["a name that YAML would misread", { "a: #b/x.yaml": web }, ["a: #b"]],
  ["a chart, and not its subchart", { "shop/Chart.yaml": chart, "shop/charts/dev/Chart.yaml": chart }, ["shop"]],
  [
    "the overlay that is nearest to a review",
    Object.fromEntries(["base", "overlays/dev", "overlays/prod"].map((at) => [`k8s/${at}/kustomization.yaml`, ""])),
    ["k8s/overlays/dev"],
  ],
  ["a place for them, when there are none", {}, ["deploy"]],
])("it finds %s", async (_name, files, manifests) => {
  expect((await initIn(folder(files))).loaded.manifests).toEqual(manifests);
});

test("it takes the name and the address from the remote, without its token, and each guess works when turned on", async () => {
  const { path, git, commit } = repository();
  const containers = "image: registry.example.com/acme/my-shop:latest\n---\nimage: mysql:8\n";
  commit({
    "chart/Chart.yaml": chart,
    "chart/values-review.yaml": `${containers}host: \${HOST}\nkey: \${PAYMENT_KEY}\nkept: $\${LITERAL}\nrun: cd \${HOME}\n`,
  });
  git(["remote", "add", "origin", "https://oauth2:hunter2@gitlab.example.com/acme/My_Shop.git"]);
  const { text, loaded, next } = await initIn(join(path, "chart"));
  expect(text).not.toContain("hunter2");
  expect(loaded).toMatchObject({
    name: "my-shop",
    source: { git: "https://gitlab.example.com/acme/My_Shop.git" },
    helm: { valuesFiles: ["values-review.yaml"] },
    url: "https://${ENVIRONMENT}.review.example.com",
  });
  expect(Object.keys(loaded.parameters)).toEqual(["PAYMENT_KEY"]);
  expect(next[0]).toContain("domain");
  expect(existsSync(join(path, /\$schema=(.+)/.exec(text)![1]!))).toBe(true);

  const [all] = (await load(text.replace(/^( +)# (?=[a-z]\w*:| )/gm, "$1"))).all();
  expect(all).toMatchObject({ source: { tokenEnv: "MY_SHOP_TOKEN" }, forge: { type: "gitlab" }, namespace: "review" });
  expect(all!.images).toEqual({ "registry.example.com/acme/my-shop": "registry.example.com/acme/my-shop:${COMMIT}" });
  expect(Object.keys(all!.parameters)).toEqual(["PAYMENT_KEY", "HOME"]);
});

test.each([
  ["https://codeberg.org/acme/shop.git", {}, "gitea"],
  ["git@gitea.example.com:acme/shop.git", { ".gitlab-ci.yml": "" }, "gitea"],
  ["https://git.example.com/acme/shop.git", { ".forgejo/workflows/ci.yml": "" }, "gitea"],
  ["https://git.example.com/acme/shop.git", { ".gitlab-ci.yml": "" }, "gitlab"],
  ["https://git.example.com/acme/shop.git", {}, "git"],
])("the forge of %s with the files %j is %s", async (remote, files, type) => {
  const { path, git, commit } = repository();
  commit({ "k8s/web.yaml": web, ...files });
  git(["remote", "add", "origin", remote]);
  const { text } = await initIn(path);
  expect((await load(text.replace("# forge:", "forge:"))).all()[0]!.forge).toMatchObject({ type });
});

test("a repository with no remote is its own source, wherever the file is written", async () => {
  const { path } = repository();
  expect((await initIn(path, { file: join(folder(), "o.yaml") })).loaded.source).toEqual({ git: path });
});

test("a file that is there is overwritten only on request, and a dry run writes nothing", async () => {
  const directory = folder({ "offshoot.yml": "# mine\n" });
  expect((await refusal(init({ directory }))).code).toBe("config-exists");
  await init({ directory, dryRun: true, force: true });
  expect(readFileSync(join(directory, "offshoot.yml"), "utf8")).toBe("# mine\n");
  expect(existsSync(join(directory, "offshoot.schema.json"))).toBe(false);
  expect((await initIn(directory, { force: true, name: "123" })).loaded.name).toBe("123");
  expect((await refusal(init({ directory, name: "My Shop" }))).code).toBe("bad-name");
  expect((await refusal(init({ directory: join(directory, "none") }))).code).toBe("missing-directory");
});

test("it proposes a check of the first HTTP probe's path, which works when turned on", async () => {
  const probe = "spec:\n  readinessProbe:\n    httpGet:\n      port: 80\n      path: /healthz\n";
  const { text } = await initIn(folder({ "k8s/web.yaml": object("Deployment", probe) }));
  const [project] = (await load(text.replace("# checks:", "checks:"))).all();
  expect(project!.checks).toEqual([{ path: "/healthz", status: 200 }]);
});
