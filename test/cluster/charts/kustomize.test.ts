import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { connect } from "@/lib/kube/cluster";
import { readManifestFiles } from "@/lib/manifests/files";
import { render } from "@/lib/manifests/render";
import { locate } from "@/lib/programs/locate";
import { archiveOf, chartText, serve, under } from "@/test/support/charts";
import { scenario } from "@/test/support/environment";
import { configMapText, folderOf, objectText } from "@/test/support/manifests";

const cluster = connect();
const app = {
  "Chart.yaml": chartText("app"),
  "values.yaml": "a: chart\nb: chart\nc: chart",
  "templates/a.yaml": configMapText("{{ .Release.Name }}", "data: {{ toJson .Values }}"),
  "templates/hook.yaml": configMapText("{{ .Release.Name }}-hook", "  annotations: {helm.sh/hook: pre-install}"),
};

const dataByName = (objects: any[]) => Object.fromEntries(objects.map(({ metadata, data }) => [metadata.name, data]));

it("helmCharts gives what Kustomize gives with Helm enabled", async () => {
  const root = await folderOf({
    ...under("base/vendor/app", app),
    "base/file.yaml": "a: file\nb: file",
    "base/more.yaml": "c: more",
    "base/kustomization.yaml": `helmGlobals: {chartHome: vendor}
helmCharts:
  - {name: app, releaseName: one, valuesFile: file.yaml, valuesInline: {a: inline}, additionalValuesFiles: [more.yaml]}
  - {name: app, releaseName: two, valuesFile: file.yaml, valuesInline: {a: inline, d: inline}, valuesMerge: merge}
  - {name: app, releaseName: three, valuesFile: file.yaml, valuesInline: {a: inline}, valuesMerge: replace, skipHooks: true}
  - {name: app, releaseName: four, valuesInline: {a: inline, d: inline}, valuesMerge: merge}
  - {name: app}`,
    "overlay/kustomization.yaml": `resources: [../base]
namePrefix: my-
patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {e: patched}}'}]`,
  });
  const { helm, kustomize } = await locate(["helm", "kustomize"]);
  const args = ["build", join(root, "overlay"), "--enable-helm", `--helm-command=${helm}`];
  const { stdout } = await promisify(execFile)(kustomize, args);
  const expected = dataByName(parseAllDocuments(stdout).map((document) => document.toJS()));

  const uploaded = await readManifestFiles([join(root, "overlay")]);
  for (const source of [{ paths: ["overlay"], root }, { files: uploaded }]) {
    const { manifests, blockers } = await render(cluster, source, {});
    expect(blockers).toEqual([]);
    expect(dataByName(manifests.map(({ object }) => object))).toEqual(expected);
    expect(manifests.map(({ file }) => file)).toContainEqual(
      expect.stringMatching(/base\/vendor\/app\/templates\/a.yaml$/),
    );
  }
});

it("helmCharts fetches only from allowed addresses, and reads nothing outside the repository", async () => {
  const { url, asked } = await serve(async (request, response) => {
    const index = {
      apiVersion: "v1",
      entries: { app: [{ apiVersion: "v2", name: "app", version: "1.0.0", urls: ["a.tgz"] }] },
    };
    response.end(request.url!.endsWith(".tgz") ? await archiveOf("app", app) : JSON.stringify(index));
  });
  const outer = await folderOf(under("app", app));
  const build = async (text: string, addresses: string[] = []) =>
    render(
      cluster,
      { paths: ["."], root: await folderOf({ "kustomization.yaml": text, ...under("charts/own", app) }) },
      { N: "7" },
      { addresses },
    );
  const remote = `helmCharts: [{name: app, repo: "${url}", version: 1.0.0, releaseName: db, valuesInline: {a: "n\${N}"}}]`;
  for (const [text, code] of [
    [remote, "address-not-allowed"],
    [`helmGlobals: {chartHome: ${outer}}\nhelmCharts: [{name: app}]`, "outside-source"],
    ["helmCharts: [{name: ../../app}]", "outside-source"],
    ["HelmCharts: [{name: own, valuesFile: ../values.yaml}]", "outside-source"],
    [`helmCharts: [{name: own, valuesFile: "${url}/values.yaml"}]`, "address-not-allowed"],
    ["helmCharts: [{name: absent}]", "missing-dependency"],
    ["helmCharts: [{name: own, valueFile: a.yaml}]", "bad-kustomization"],
  ])
    expect((await build(text!)).blockers, text).toMatchObject([{ code }]);
  expect(asked).toEqual([]);
  expect(dataByName((await build(remote, [url])).manifests.map(({ object }) => object)).db.a).toBe("n7");
});

scenario("a chart in a Kustomization keeps its password, and is upgraded", async ({ app: environment }) => {
  const template = `${objectText("v1", "Secret", "login")}stringData:
  url: {{ randAlphaNum 12 }}@{{ .Values.host }}
  script: echo \${NAMESPACE} {{ .Release.IsUpgrade }}`;
  const folder = await folderOf(under("charts/app", { "Chart.yaml": chartText("app"), "templates/a.yaml": template }));
  const deploy = async (host: string) => {
    await writeFile(
      join(folder, "kustomization.yaml"),
      `namePrefix: my-\nhelmCharts: [{name: app, valuesInline: {host: ${host}}}]`,
    );
    await environment.deploy([], {}, { files: undefined, paths: [folder] });
    const { data } = await environment.get("secret/my-login");
    return [atob(data.url), atob(data.script)];
  };
  const [url, script] = await deploy("db");
  expect(script).toBe("echo ${NAMESPACE} false");
  expect(await deploy("db")).toEqual([url, script]);
  expect(await deploy("pooler")).toEqual([url!.replace(/@db$/, "@pooler"), "echo ${NAMESPACE} true"]);
});
