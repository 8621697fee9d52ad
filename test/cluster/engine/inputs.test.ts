import { describe, expect, vi } from "vitest";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { compare, history } from "@/lib/queries/history";
import { logs } from "@/lib/queries/logs";
import { liveObject } from "@/lib/queries/object";
import { status } from "@/lib/queries/status";
import { run } from "@/lib/operations/begin";
import type { DeployRequest } from "@/lib/model/request";
import { chartText } from "@/test/support/charts";
import { changeOf, scenario, testContext, type TestEnvironment } from "@/test/support/environment";
import { folderOf, objectText } from "@/test/support/manifests";
import { configMap, deployment, env, pod, secret } from "@/test/support/objects";
import { folder, load, repository } from "@/test/unit/projects/fixtures";

const deploy = (app: TestEnvironment, request: DeployRequest = {}) =>
  run(app.context, { type: "deploy", request: { name: app.name, ...request } }, "applied");
const parametersOf = async (app: TestEnvironment) => (await status(app.context, app.name)).parameters;

async function everythingShown(app: TestEnvironment) {
  const { context, name } = app;
  const shown = await Promise.all([
    status(context, name),
    history(context, name),
    compare(context, { from: `${name}@1`, to: name }),
    liveObject(context, name, { apiVersion: "v1", kind: "ConfigMap", name: "settings" }),
    app.record(),
  ]);
  return JSON.stringify(shown);
}

describe("a variable that is filled into a Secret", () => {
  const settings = configMap("settings", { url: "db://${USER}:${PASSWORD}@db", size: "${SIZE}" });
  const login = secret("login", { password: "${PASSWORD}", user: "${USER}", at: "${ENVIRONMENT} 42" });
  const parameters = { PASSWORD: "tangerine-42", USER: "postgres", SIZE: "42" };
  const shown = { PASSWORD: "(hidden)", USER: "(hidden)", SIZE: "42" };

  scenario("is hidden everywhere, and names, images and links stay readable", async ({ app }) => {
    const objects = [settings, login, deployment("db", { image: "postgres:16" }, { replicas: 0 })];
    await app.deploy([settings], {}, { parameters });
    const result = await app.deploy(objects, {}, { url: "https://${ENVIRONMENT}.postgres.example.com" });
    expect(result.url).toBe(`https://${app.name}.postgres.example.com`);
    expect(changeOf(result, "Deployment/db").yaml).toContain("image: postgres:16");
    expect(await parametersOf(app)).toEqual(shown);
    expect(await everythingShown(app)).not.toMatch(/tangerine|postgres:\(/);

    await app.deploy([settings], {}, { parameters: shown });
    expect((await app.get("configmap/settings")).data.url).toBe("db://postgres:tangerine-42@db");
    expect(await parametersOf(app)).toEqual(shown);
  });

  scenario("is hidden also if the stored revision does not say so", async ({ app }) => {
    await app.deploy([settings, login], {}, { parameters });
    const { store } = app.context;
    const record = await store.update(app.name, (old) => ({
      ...old,
      hasSecretParameters: false,
      secretsTraced: undefined,
    }));
    await store.revisions.write(record!.name, {
      ...(await store.revisions.read(record!))!,
      parametersInSecrets: undefined,
    });
    expect(await parametersOf(app)).toEqual(shown);
    expect(await everythingShown(app)).not.toContain("tangerine");
  });

  scenario("is hidden under a misspelt name, and in a branch that does not read it", async ({ app }) => {
    await app.deploy(
      [login],
      {},
      { parameters: { ...parameters, PASWORD: "tangerine-43", API_TOKEN: "tangerine-44" } },
    );
    expect(await parametersOf(app)).toEqual({ ...shown, PASWORD: "(hidden)", API_TOKEN: "(hidden)" });
  });

  scenario("is hidden when it went through a generator or a chart's values", async ({ app }) => {
    const data = [
      'plain: {{ printf "db://app:%s@db" (urlquery .Values.plain) | b64enc }}',
      "hashed: {{ .Values.hashed | sha256sum | b64enc }}",
    ];
    const root = await folderOf({
      "chart/Chart.yaml": chartText("app"),
      "chart/values.yaml": "plain: ${A}\nhashed: ${ADMIN_PASSWORD}\nsize: ${SIZE}",
      "chart/templates/a.yaml": objectText("v1", "Secret", "a", `data:\n  ${data.join("\n  ")}`),
      "overlay/kustomization.yaml": "secretGenerator: [{name: b, literals: ['b=${B}']}]",
    });
    await deploy(app, { paths: [root], parameters: { A: "p@ss word", ADMIN_PASSWORD: "x", B: "y", SIZE: "3" } });
    expect(await parametersOf(app)).toEqual({ A: "(hidden)", ADMIN_PASSWORD: "(hidden)", B: "(hidden)", SIZE: "3" });
  });
});

scenario(
  "a variable that is given as a secret is hidden, also when it is later given as a plain one",
  async ({ app }) => {
    const objects = [configMap("settings", { key: "${KEY}" })];
    const first = await app.deploy(objects, {}, { secrets: { KEY: "tangerine-1" } });
    const second = await app.deploy(objects, {}, { parameters: { KEY: "tangerine-2" } });
    expect((await app.get("configmap/settings")).data.key).toBe("tangerine-2");
    expect(JSON.stringify([first, second]) + (await everythingShown(app))).not.toContain("tangerine");
  },
);

scenario("a secret variable is hidden in a pod's log", async ({ app }) => {
  const template = pod("web");
  Object.assign(template.metadata, { annotations: { "sandbox.offshoot.dev/log": "signing in with ${KEY}" } });
  await app.deploy([deployment("web", {}, { template })], {}, { secrets: { KEY: "tangerine-1" } }, "ready");
  const lines: string[] = [];
  for await (const batch of logs(app.context, app.name, {})) lines.push(...batch.map(({ text }) => text));
  expect(lines).toContain("signing in with (hidden)");
});

scenario("a given name that nothing reads gets a warning with the nearest one", async ({ app }) => {
  const parameters = { DATASTE: "full", SIZE: "1", DOMAIN: "example.com" };
  const objects = [configMap("a", { set: "${DATASET}", "${SIZE}": "" })];
  const { warnings } = await app.plan(objects, {}, { parameters, url: "https://${DOMAIN}" });
  expect(warnings.map(({ message }) => message)).toEqual([
    "DATASTE is given, but nothing reads ${DATASTE}. Did you mean DATASET?",
  ]);
});

scenario("an image with an empty part is refused", async ({ app }) => {
  for (const web of ["", " ", "acme/web:", ":1.2", "acme/web@"])
    expect(await app.refusal([deployment("web")], { images: { web } })).toMatchObject({ code: "bad-image" });
});

scenario("a given image holds for its commit, and a given address until another is given", async ({ app }) => {
  vi.stubEnv("XDG_CACHE_HOME", folder());
  const shop = repository();
  const web = deployment("web", { image: "web:${COMMIT}" }, { replicas: 0 });
  shop.commit({ "app.yaml": JSON.stringify(web) });
  const project = { source: { git: shop.path }, url: "https://usual.example.com" };
  app.context = testContext({ projects: await load(JSON.stringify({ projects: { shop: project } })) });
  const image = async () => (await app.get("deployment/web")).spec.template.spec.containers[0].image;
  const options = { images: { web: "web:trial" } };

  await deploy(app, { project: "shop", branch: "main", url: "https://own.example.com", options });
  shop.commit({ "README.md": "The same image is given for this commit." });
  await deploy(app, { options });
  await deploy(app);
  expect(await image()).toBe("web:trial");

  const commit = shop.commit({ "README.md": "None is given for this one." });
  expect((await deploy(app)).url).toBe("https://own.example.com");
  expect(await image()).toBe(`web:${commit}`);
  expect((await deploy(app, { url: project.url })).url).toBe(project.url);
});

scenario(
  "a stored revision takes another address or commit only if its objects do not hold the old",
  async ({ app }) => {
    const [commit, other] = ["a".repeat(40), "b".repeat(40)];
    await app.deploy([deployment("web", env({ BUILD: "${COMMIT}" }), { replicas: 0 })], {}, { commit });
    expect((await deploy(app, { url: "https://one.example.com" })).url).toBe("https://one.example.com");
    const refused = { code: "parameters-fixed" };
    await expect(planDeploy(app.context, { name: app.name, commit: other })).rejects.toMatchObject(refused);
    await deploy(app, { commit: other, options: { images: { web: "web:2" } } });
    await expect(planDeploy(app.context, { name: app.name, commit })).rejects.toMatchObject(refused);
    await app.deploy([configMap("a", { host: "${HOST}" })]);
    await expect(deploy(app, { url: "https://two.example.com" })).rejects.toMatchObject(refused);
  },
);
