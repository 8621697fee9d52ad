import { describe, expect } from "vitest";
import { drift } from "@/lib/queries/drift";
import { compare, history } from "@/lib/queries/history";
import { run } from "@/lib/operations/begin";
import { actionsOf, changeOf, scenario, TestEnvironment } from "@/test/support/environment";
import { eventually } from "@/test/support/kubectl";
import {
  annotated,
  configMap,
  deployment,
  env,
  object,
  pod,
  secret,
  service,
  statefulSet,
  variablesOf,
} from "@/test/support/objects";

describe.concurrent("drift", () => {
  scenario("says what was changed by hand and by whom, and a reset undoes all of it", async ({ app }) => {
    await app.deploy([
      deployment("web", { image: "web:1" }),
      configMap("a"),
      secret("login", { password: "ours-only" }),
    ]);
    await app.kubectl("set", "image", "deployment/web", "app=web:debug");
    await app.kubectl("set", "env", "deployment/web", "DEBUG=1");
    await app.kubectl("rollout", "restart", "deployment/web");
    await app.kubectl("patch", "secret/login", "--type=merge", "-p", '{"stringData":{"extra":"by-hand"}}');
    await app.kubectl("delete", "configmap/a");

    const { items } = await drift(app.context, app.name);
    expect(items.map(({ object, type, path, manager, actual }) => [object, type, path, manager, actual])).toEqual([
      ["Deployment/web", "changed", "spec.template.spec.containers[name=app].image", "kubectl-set", "web:debug"],
      [
        "Deployment/web",
        "added",
        "spec.template.spec.containers[name=app].env[name=DEBUG]",
        "kubectl-set",
        { name: "DEBUG", value: "1" },
      ],
      ["ConfigMap/a", "removed", null, null, null],
      ["Secret/login", "added", "data.extra", "kubectl-patch", "(hidden)"],
    ]);
    expect(Date.parse(items[0]!.time!)).toBeGreaterThan(0);

    await run(
      app.context,
      { type: "deploy", request: { name: app.name, revision: 1, options: { resetDrift: true } } },
      "applied",
    );
    expect((await drift(app.context, app.name)).items).toEqual([]);
    expect(variablesOf(await app.get("deployment/web"))).toEqual({});
  });

  scenario("that would make the manifest invalid gives way, and the rest stays", async ({ app }) => {
    const objects = [deployment("web", env({ MODE: "ours" }))];
    await app.deploy(objects);
    const path = "/spec/template/spec/containers/0/env/0";
    const value = { name: "MODE", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } };
    await app.kubectl("patch", "deployment/web", "--type=json", "-p", JSON.stringify([{ op: "replace", path, value }]));
    await app.kubectl("set", "env", "deployment/web", "DEBUG=1");
    expect(actionsOf(await app.deploy(objects))).toEqual({ "Deployment/web": "update" });
    expect(variablesOf(await app.get("deployment/web"))).toEqual({ MODE: "ours", DEBUG: "1" });
  });

  scenario("is not what Rancher's agent or GKE's load balancer controller writes", async ({ app }) => {
    await app.deploy([service("web")]);
    const written = { agent: "field.cattle.io/publicEndpoints", glbc: "cloud.google.com/neg-status", "my-agent": "a" };
    for (const [manager, key] of Object.entries(written))
      await app.kubectl("annotate", "service/web", `${key}=[]`, `--field-manager=${manager}`);
    expect((await drift(app.context, app.name)).items).toMatchObject([{ manager: "my-agent" }]);
    await app.deploy([service("web")], { resetDrift: true });
    const { annotations } = (await app.get("service/web")).metadata;
    expect(Object.values(written).filter((key) => key in annotations)).toEqual([written.agent, written.glbc]);
  });

  scenario("is not what an autoscaler does, until the autoscaler goes", async ({ app }) => {
    const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
    const autoscaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
      spec: { scaleTargetRef, minReplicas: 3, maxReplicas: 5 },
    });
    const web = (image: string) => deployment("web", { image }, { replicas: 1 });
    const replicas = async () => (await app.get("deployment/web")).spec.replicas;
    await app.deploy([web("web:1"), autoscaler]);
    await eventually(async () => expect(await replicas()).toBe(3));
    expect((await drift(app.context, app.name)).items).toEqual([]);
    await app.deploy([web("web:2"), autoscaler], { resetDrift: true });
    expect(await replicas()).toBe(3);
    expect(changeOf(await app.plan([web("web:2")]), "Deployment/web").consequences).toEqual(["Scales from 3 to 1 pod"]);
  });
});

describe.concurrent("a restart", () => {
  scenario("follows a change of a ConfigMap or Secret, however it is read and by whatever kind", async ({ app }) => {
    const mounting = (name: string, volume: object) => ({
      template: pod(name, {}, { volumes: [{ name: "v", ...volume }] }),
    });
    const objects = (value: string) => [
      configMap("settings", { value }),
      secret("login", { value }),
      deployment("variable", { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "login", key: "value" } } }] }),
      statefulSet("volume", "1Gi", mounting("volume", { configMap: { name: "settings" } })),
      deployment("projected", {}, mounting("projected", { projected: { sources: [{ secret: { name: "login" } }] } })),
      object("batch/v1", "CronJob", "report", {
        spec: {
          schedule: "0 0 1 1 *",
          jobTemplate: {
            spec: {
              template: pod(
                "report",
                { envFrom: [{ configMapRef: { name: "settings" } }] },
                { restartPolicy: "Never" },
              ),
            },
          },
        },
      }),
      annotated(deployment("never", { envFrom: [{ secretRef: { name: "login" } }] }), {
        "offshoot.dev/restart": "never",
      }),
      deployment("bystander"),
    ];
    await app.deploy(objects("1"));
    const unchanged = (await app.plan(objects("2"))).changes.filter(({ action }) => action === "unchanged");
    expect(unchanged.map(({ name }) => name)).toEqual(["never", "bystander"]);
  });

  scenario("follows the commit on a moving tag, and warns where that would not help or would hurt", async ({ app }) => {
    const objects = [
      deployment("slug", { image: "example.test:5000/shop:fix-login", imagePullPolicy: "IfNotPresent" }),
      statefulSet("db", "1Gi", { template: pod("db", { imagePullPolicy: "Always" }) }),
      deployment("digest", { image: `shop@sha256:${"0".repeat(64)}`, imagePullPolicy: "Always" }),
      annotated(deployment("always"), { "offshoot.dev/restart": "always" }),
    ];
    await app.deploy(objects, {}, { branch: "fix/login", commit: "a" });
    const plan = await app.plan(objects, {}, { commit: "b" });
    expect(plan.summary).toEqual(["Restarts slug, db and always."]);
    expect(plan.warnings.map(({ code, object }) => [code, object])).toEqual([
      ["stale-image", "Deployment/slug"],
      ["data-restarts", "StatefulSet/db"],
    ]);
  });
});

scenario("a branch's tag is pulled anew unless the manifest says otherwise", async ({ app }) => {
  const objects = [deployment("web", { image: "shop:fix-login" }), deployment("db", { image: "mongo:8" })];
  const rest = { branch: "fix/login", commit: "a" };
  expect((await app.deploy(objects, {}, rest)).warnings).toEqual([]);
  const policy = async (label: string) => (await app.get(label)).spec.template.spec.containers[0].imagePullPolicy;
  expect([await policy("deployment/web"), await policy("deployment/db")]).toEqual(["Always", "IfNotPresent"]);
  expect(actionsOf(await app.plan(objects, {}, rest))["Deployment/web"]).toBe("unchanged");
});

scenario("a Deployment that was paused by hand still gets the next revision", async ({ app }) => {
  await app.deploy([deployment("web", { image: "web:1" })]);
  await app.kubectl("rollout", "pause", "deployment/web");
  await app.deploy([deployment("web", { image: "web:2" })]);
  expect((await app.get("deployment/web")).spec.paused).toBeUndefined();
});

describe.concurrent("history", () => {
  const versioned = [configMap("a", { version: "${VERSION}" })];

  scenario("keeps the last ten revisions, compares any two, and rolls back as a new one", async ({ app }) => {
    for (let n = 1; n <= 11; n++) await app.deploy(versioned, {}, { commit: `c${n}`, parameters: { VERSION: n } });
    const { items } = await history(app.context, app.name);
    expect(items.map(({ revision }) => revision)).toEqual([11, 10, 9, 8, 7, 6, 5, 4, 3, 2]);
    expect(items[0]).toMatchObject({
      commit: "c11",
      author: "tester",
      parameters: { VERSION: "11" },
      outcome: "ready",
      current: true,
    });
    expect(await app.context.store.revisions.read(await app.record(), 1)).toBeUndefined();
    const { changes } = await compare(app.context, { from: `${app.name}@3`, to: app.name });
    expect(changes[0]!.fields).toEqual([{ path: "data.version", before: "3", after: "11" }]);

    const back = await run(app.context, { type: "deploy", request: { name: app.name, revision: 3 } }, "applied");
    expect([back.revision, back.commit, back.operation.type]).toEqual([12, "c3", "rollback"]);
    expect((await app.get("configmap/a")).data).toEqual({ version: "3" });
  });

  scenario("compares two environments, whose objects are named after them", async ({ app }) => {
    const other = new TestEnvironment();
    const objects = (size: string) => [configMap("data-${ENVIRONMENT}", { size })];
    await Promise.all([app.deploy(objects("small")), other.deploy([...objects("full"), configMap("extra")])]);
    const { changes } = await compare(app.context, { from: app.name, to: other.name });
    expect(changes.map(({ action, fields }) => [action, fields.length])).toEqual([
      ["update", 1],
      ["create", 0],
    ]);
    await other.teardown("applied");
  });

  scenario("stores a revision that is larger than one Secret", async ({ app }) => {
    const noise = () => Buffer.from(Array.from({ length: 450_000 }, () => Math.random() * 256)).toString("base64");
    const objects = [configMap("a", { noise: noise() }), configMap("b", { noise: noise() })];
    await app.deploy(objects);
    const revision = await app.context.store.revisions.read(await app.record());
    expect(revision!.manifests.map(({ object }) => object.data)).toEqual(objects.map(({ data }) => data));
  });
});
