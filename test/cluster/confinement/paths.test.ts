import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { drift } from "@/lib/queries/drift";
import { run } from "@/lib/operations/begin";
import { planTeardown } from "@/lib/operations/teardown/teardown";
import type { Command, DeployRequest } from "@/lib/model/request";
import { locate } from "@/lib/programs/locate";
import { chartText } from "@/test/support/charts";
import { actionsOf, TestEnvironment } from "@/test/support/environment";
import { annotated, configMap, deployment, job } from "@/test/support/objects";
import { askedFor, confined, type Served } from "./served";

const root = { securityContext: { privileged: true } };
const privileged = deployment("web", root, { replicas: 0 });
const allow = { podSecurity: ["privileged"] };

const deploy = (app: Served, request: DeployRequest): Command => ({
  type: "deploy",
  request: { name: app.name, ...request },
});
const launch = (app: Served) => deploy(app, { project: "shop", branch: "main" });
const refusalOf = (app: Served, command: Command) =>
  run(app.context, command, "applied").then(
    () => "not refused",
    (error) => askedFor(error.problems),
  );

function chart(app: Served, template: string) {
  mkdirSync(join(app.source, "templates"), { recursive: true });
  writeFileSync(join(app.source, "Chart.yaml"), chartText("shop"));
  writeFileSync(join(app.source, "templates", "app.yaml"), template);
}

confined("a launch, a redeploy, a rollback and a reset obey today's `allow`, not the revision's", async ({ app }) => {
  writeFileSync(join(app.source, "app.yaml"), JSON.stringify(privileged));
  expect(await refusalOf(app, launch(app))).toEqual(allow);
  expect(await app.context.store.read(app.name)).toBeUndefined();
  await app.configure({ allow: { ...allow, namespaces: ["kube-public"] } });
  await run(app.context, launch(app), "applied");
  await app.deploy([privileged, configMap(app.name, {}, { metadata: { namespace: "kube-public" } })]);

  await app.configure({ allow: {} });
  expect(await refusalOf(app, deploy(app, { revision: 1 }))).toEqual(allow);
  const both = { ...allow, namespaces: ["kube-public"] };
  expect(await refusalOf(app, { type: "redeploy", name: app.name })).toEqual(both);
  expect(await refusalOf(app, deploy(app, { options: { reset: true } }))).toEqual(both);
  await app.kubectl("set", "env", "deployment/web", "BY=hand");
  expect((await drift(app.context, app.name)).items).toMatchObject([{ object: "Deployment/web" }]);
});

confined("a request allows nothing", async ({ app }) => {
  for (const options of [{ allowKinds: ["ClusterRole"] }, { allowNamespaces: ["default"] }]) {
    expect((await app.refusal([configMap("a")], options)).code).toBe("allow-from-request");
  }
});

confined("the command line is not confined, and a server repeats its revision only as it is", async ({ app }) => {
  await Object.assign(new TestEnvironment(), { name: app.name, namespace: app.name }).deploy([privileged]);
  expect(actionsOf(await run(app.context, { type: "redeploy", name: app.name }, "applied"))).toEqual({
    "Deployment/web": "unchanged",
  });
  const images = { "example.test/app": "example.test/other:1" };
  await expect(run(app.context, deploy(app, { options: { images } }), "applied")).rejects.toMatchObject({
    problems: [{ code: "pod-not-allowed" }],
  });
});

confined("a chart's hook is confined at launch, and again at teardown", async ({ app }) => {
  const hook = annotated(job("last", root), { "helm.sh/hook": "pre-delete" });
  chart(app, [configMap("settings"), hook].map((item) => JSON.stringify(item, null, 1)).join("\n---\n"));
  expect(await refusalOf(app, launch(app))).toEqual(allow);
  await run((await app.configure({ allow })).context, launch(app), "applied");
  expect(actionsOf(await planTeardown(app.context, app.name))["Job/last"]).toBe("create");

  await app.configure({ allow: {} });
  const result = await app.teardown("applied");
  expect(actionsOf(result)["Job/last"]).toBeUndefined();
  expect(askedFor(result.warnings)).toEqual(allow);
});

confined("a chart's generated value never takes up a neighbour's", async ({ app }) => {
  await (await app.share()).plant(configMap("theirs", { key: "not-for-the-branch" }));
  chart(app, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: theirs}\ndata:\n  key: a{{ randAlphaNum 16 }}\n");
  expect(await refusalOf(app, launch(app))).toEqual({ objects: ["ConfigMap/theirs"] });
});

confined("a chart from `helm create` needs no entry, with its Ingress in the project's domain", async ({ app }) => {
  execFileSync((await locate(["helm"])).helm, ["create", "web"], { cwd: app.source });
  const hosts = [{ host: "${HOST}", paths: [{ path: "/", pathType: "Prefix" }] }];
  const values = { ingress: { enabled: true, hosts }, autoscaling: { enabled: true } };
  await app.configure({ manifests: "web", helm: { values } });
  const { changes } = await run(app.context, launch(app), "applied");
  expect(changes.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["Deployment", "Ingress", "ServiceAccount"]));
});
