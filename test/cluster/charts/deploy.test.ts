import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { user } from "@/test/cluster/cli/harness";
import { chartText, commitAll, under } from "@/test/support/charts";
import { actionsOf, changeOf, scenario, TestEnvironment } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";
import { configMapText, deploymentText, folderOf, objectText } from "@/test/support/manifests";
import { startServer } from "@/test/support/server";

const secrets = `{{- $password := randAlphaNum 16 }}{{ $key := genPrivateKey "ecdsa" }}{{ $ca := genCAWithKey "app" 1 $key }}
${objectText("v1", "Secret", "login")}stringData:
  password: {{ $password | quote }}
  user: {{ .Values.user | default "demo" }}
  tls.crt: {{ $ca.Cert | quote }}
  tls.key: {{ $ca.Key | quote }}
  {{ if .Values.url }}url: postgres://demo:{{ $password }}@db/app{{ end }}
---
${configMapText("run-{{ randAlpha 6 | lower }}", "data: {at: {{ now | unixEpoch | quote }}}")}`;

const web = deploymentText("envFrom: [{secretRef: {name: login}}]").replace(
  "{labels: {app: web}}",
  '{labels: {app: web}, annotations: {checksum/secret: {{ include (print $.Template.BasePath "/secrets.yaml") . | sha256sum | quote }}}}',
);

scenario("what a chart makes up keeps its value, and leaves previews valid", async ({ app }) => {
  const folder = await folderOf({
    "Chart.yaml": chartText("app"),
    "templates/secrets.yaml": secrets,
    "templates/web.yaml": web,
  });
  const chart = { files: undefined, paths: [folder] };
  const plan = await app.plan([], {}, chart);
  expect([...plan.blockers, ...plan.warnings]).toEqual([]);
  expect(changeOf(plan, "Deployment/web").yaml).toContain("checksum/secret: (generated)");
  await app.deploy([], {}, { ...chart, digest: plan.digest });
  const { data } = await app.get("secret/login");

  const again = await app.deploy([], {}, chart);
  expect([again.revision, ...Object.values(actionsOf(again))]).toEqual([1, "unchanged", "unchanged", "unchanged"]);

  await app.kubectl("delete", "secret/login");
  const grown = await app.deploy([], { helm: { set: ["url=true"] } }, chart);
  expect(grown.warnings).toEqual([]);
  expect(actionsOf(grown)).toMatchObject({ "Secret/login": "create", "Deployment/web": "update" });
  expect((await app.get("secret/login")).data).toEqual({
    ...data,
    url: btoa(`postgres://demo:${atob(data.password)}@db/app`),
  });

  await app.kubectl("patch", "secret/login", "-p", '{"stringData": {"password": "rotated"}}');
  await app.deploy([], {}, { files: undefined, revision: 1 });
  expect((await app.get("secret/login")).data).toEqual({ ...data, password: btoa("rotated") });
});

scenario("a chart's CRD is installed by its first environment, and shared by the next", async ({ app }) => {
  const group = `${app.name}.example.com`;
  const version = "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}";
  const folder = await folderOf({
    "Chart.yaml": chartText("app"),
    "crds/widget.yaml": objectText(
      "apiextensions.k8s.io/v1",
      "CustomResourceDefinition",
      `widgets.${group}`,
      `spec: {group: ${group}, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [${version}]}`,
    ),
    "templates/widget.yaml": objectText(`${group}/v1`, "Widget", "early", "  annotations: {helm.sh/hook: pre-install}"),
  });
  const other = new TestEnvironment();
  onTestFinished(async () => void (await kubectl(["delete", "crd", `widgets.${group}`, "--wait=false"])));
  const request = [{ allowKinds: ["CustomResourceDefinition"] }, { files: undefined, paths: [folder] }] as const;
  await app.deploy([], ...request);
  expect(await app.get(`widgets.${group}/early`)).toBeDefined();
  const plan = await other.plan([], ...request);
  expect([plan.blockers, actionsOf(plan)]).toMatchObject([
    [],
    { [`CustomResourceDefinition/widgets.${group}`]: "unchanged" },
  ]);
});

it("the command line deploys a chart and a Kustomization directly, through a server and from Git", async (context) => {
  const me = user(context);
  const source = await folderOf({
    ...under("chart", {
      "Chart.yaml": chartText("app"),
      "review.yaml": "branch: ${BRANCH}",
      "templates/a.yaml": configMapText("{{ .Release.Name }}", "data: {values: {{ toJson .Values | quote }}}"),
    }),
    "base/kustomization.yaml": "configMapGenerator: [{name: built, literals: ['name=${ENVIRONMENT}']}]",
    "overlay/kustomization.yaml": "resources: [../base]",
  });
  await commitAll(source);
  const config = join(me.folder, "offshoot.yaml");
  await writeFile(
    config,
    `projects:
  shop:
    source: {git: ${JSON.stringify(source)}}
    manifests: chart
    helm: {valuesFiles: [review.yaml], values: {debug: false, count: 2, tag: "1.10"}}`,
  );
  me.write("mine.yaml", "\ufeffmine: ${NAMESPACE}\r\n");
  const target = [me.name, "--project", "shop", "--branch", "main"];
  const values = async () =>
    JSON.parse(await kubectl(["-n", me.name, "get", "configmap", me.name, "-o", "jsonpath={.data.values}"]));

  await me.run(0, ["deploy", ...target, "--config", config]);
  expect(await values()).toEqual({ branch: "main", debug: false, count: 2, tag: "1.10" });

  const upload = [
    "deploy",
    ...target,
    "-f",
    join(source, "chart"),
    join(source, "overlay"),
    "--values",
    "mine.yaml",
    "--set-value",
    "count=3",
    "--set-string",
    "debug=true",
  ];
  const direct = await me.json(0, [...upload, "--config", config]);
  expect(await values()).toEqual({ branch: "main", debug: "true", count: 3, tag: "1.10", mine: me.name });
  expect(direct.changes).toContainEqual(
    expect.objectContaining({ yaml: expect.stringContaining(`  name: ${me.name}\n`) }),
  );

  const server = await startServer({ config, env: { OFFSHOOT_NAMESPACE: me.control } });
  onTestFinished(async () => void (await server.stop()));
  Object.assign(me.env, { OFFSHOOT_SERVER: server.origin, OFFSHOOT_TOKEN: server.token });
  expect(Object.values(actionsOf(await me.json(0, upload)))).toEqual(["unchanged", "unchanged"]);
  expect(await me.json(2, ["plan", ...target, "--allow-address", server.origin])).toMatchObject({
    error: { code: "allow-from-request" },
  });
});
