import { describe, expect } from "vitest";
import { actionsOf, changeOf, scenario } from "@/test/support/environment";
import { eventually } from "@/test/support/kubectl";
import { claim, configMap, deployment, job, object, pod, secret, service, statefulSet } from "@/test/support/objects";

const binding = (role: string) =>
  object("rbac.authorization.k8s.io/v1", "RoleBinding", "it", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
    subjects: [{ kind: "ServiceAccount", name: "default" }],
  });
const reselected = (spec = {}) =>
  deployment("it", {}, { selector: { matchLabels: { app: "site" } }, template: pod("site"), ...spec });
const barePod = (command: string) =>
  object("v1", "Pod", "it", {
    spec: pod("it", { command: [command] }, { tolerations: [{ key: "spot", operator: "Exists" }] }).spec,
  });

const immutables: [field: string, before: any, after: any][] = [
  ["spec.clusterIP", service("it"), service("it", { clusterIP: "None" })],
  ["spec.clusterIP", service("it", { clusterIP: "None" }), service("it")],
  ["spec.selector", deployment("it"), reselected()],
  ["spec.volumeClaimTemplates", statefulSet("it", "1Gi"), statefulSet("it", "2Gi")],
  ["roleRef", binding("view"), binding("edit")],
  ["data", configMap("it", { a: "1" }, { immutable: true }), configMap("it", { a: "2" }, { immutable: true })],
  ["type", secret("it", { a: "1" }), secret("it", { a: "1" }, { type: "example.test/other" })],
  ["spec.containers", barePod("one"), barePod("two")],
];

describe.concurrent("a replacement", () => {
  for (const [field, before, after] of immutables) {
    scenario(`of a ${before.kind} names ${field}, needs consent, and leaves nothing to do`, async ({ app }) => {
      const label = `${before.kind}/it`;
      await app.deploy([before]);
      const { uid } = (await app.get(label)).metadata;
      const refusal = await app.refusal([after]);
      expect(refusal.problems).toMatchObject([
        {
          code: "consent-needed",
          message: expect.stringContaining(`because ${field} cannot change`),
          fix: expect.stringContaining("--replace"),
        },
      ]);
      expect((await app.get(label)).metadata.uid).toBe(uid);

      await app.deploy([after], { consents: [label] }, { digest: refusal.plan!.digest });
      expect((await app.get(label)).metadata.uid).not.toBe(uid);
      expect(actionsOf(await app.plan([after]))[label]).toBe("unchanged");
    });
  }

  scenario("is never the answer to an invalid object", async ({ app }) => {
    await app.deploy([deployment("it")]);
    const { problems } = await app.refusal([reselected({ replicas: -1 })], { replace: true });
    expect(problems).toMatchObject([{ code: "invalid-object", field: "spec.replicas" }]);
  });

  scenario("of a claim is a blocker", async ({ app }) => {
    await app.deploy([claim("data")]);
    const { problems } = await app.refusal([claim("data", "1Gi", { accessModes: ["ReadWriteMany"] })], {
      replace: true,
    });
    expect(problems).toMatchObject([{ code: "cannot-replace", field: "spec.accessModes" }]);
  });

  scenario("and a prune keep a StatefulSet's claims, whatever its retention policy", async ({ app }) => {
    await app.share();
    const policy = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
    await app.deploy([statefulSet("db", "1Gi", policy)], {}, {}, "ready");
    const { uid } = await eventually(async () => {
      const { metadata } = await app.get("pvc/data-db-0");
      expect(metadata.ownerReferences).toHaveLength(1);
      return metadata;
    });
    const replaced = await app.deploy([statefulSet("db", "2Gi", policy)], { replace: true }, {}, "ready");
    expect(actionsOf(replaced)).toEqual({ "StatefulSet/db": "replace" });
    expect(actionsOf(await app.deploy([configMap("a")]))).toMatchObject({
      "StatefulSet/db": "delete",
      "PersistentVolumeClaim/data-db-0": "keep",
    });
    await eventually(async () => expect(await app.kubectl("get", "pods", "-o", "name")).toBe(""));
    expect((await app.get("pvc/data-db-0")).metadata.uid).toBe(uid);
    await app.teardown();
    expect(await app.kubectl("get", "pvc", "-o", "name")).toBe("");
  });

  scenario("is not needed when only a default is in the way", async ({ app }) => {
    await app.deploy([deployment("web"), statefulSet("db")]);
    const next = [
      deployment("web", {}, { strategy: { type: "Recreate" } }),
      statefulSet("db", "1Gi", { updateStrategy: { type: "OnDelete" } }),
    ];
    expect(actionsOf(await app.deploy(next))).toEqual({ "Deployment/web": "update", "StatefulSet/db": "update" });
    expect((await app.get("deployment/web")).spec.strategy).toEqual({ type: "Recreate" });
    expect((await app.get("statefulset/db")).spec.updateStrategy).toEqual({ type: "OnDelete" });
  });
});

describe.concurrent("a Job", () => {
  scenario("runs again, without consent, when it changed", async ({ app }) => {
    await app.deploy([job("migrate", { image: "shop:1" })]);
    expect(actionsOf(await app.plan([job("migrate", { image: "shop:1" })]))).toEqual({ "Job/migrate": "unchanged" });
    expect(changeOf(await app.deploy([job("migrate", { image: "shop:2" })]), "Job/migrate")).toMatchObject({
      action: "replace",
      consent: null,
      fields: [{ path: "spec.template.spec.containers[name=app].image", before: "shop:1", after: "shop:2" }],
    });
  });

  scenario("of another tool is adopted without a second run, until its work changes", async ({ app }) => {
    await app.share();
    const reading = (name: string) => job(name, { envFrom: [{ configMapRef: { name } }] });
    const jobs = [reading("seed"), reading("import"), job("migrate", { imagePullPolicy: "Always" })];
    const source = (seed: string, rows: string) => [
      ...jobs,
      configMap("seed", { seed }),
      configMap("import", { rows }),
    ];
    await app.plant(...source("1", "1"));
    await app.kubectl("wait", "job/seed", "--for=condition=Complete", "--timeout=90s");
    const { uid } = (await app.get("job/seed")).metadata;

    const adopted = await app.deploy(source("1", "2"), { adopt: true }, {}, "ready");
    expect(adopted.status).toBe("ready");
    expect(actionsOf(adopted)).toMatchObject({
      "Job/seed": "adopt",
      "Job/import": "replace",
      "Job/migrate": "replace",
    });
    expect(actionsOf(await app.deploy(source("1", "2")))["Job/seed"]).toBe("unchanged");
    expect((await app.get("job/seed")).metadata.uid).toBe(uid);
    expect(actionsOf(await app.deploy(source("2", "2")))["Job/seed"]).toBe("replace");
    expect(actionsOf(await app.teardown())["Job/seed"]).toBe("delete");
  });

  scenario("runs again when it failed", async ({ app }) => {
    const failing = job("seed", {}, { backoffLimit: 0 });
    failing.spec.template.metadata.annotations = { "sandbox.offshoot.dev/crash": "bad seed" };
    await app.deploy([failing]);
    await app.kubectl("wait", "job/seed", "--for=condition=Failed", "--timeout=90s");
    expect(actionsOf(await app.deploy([failing]))).toEqual({ "Job/seed": "replace" });
  });

  scenario("on a moving tag runs again for a new commit, and not for a redeploy", async ({ app }) => {
    const objects = [job("migrate", { imagePullPolicy: "Always" })];
    await app.deploy(objects, {}, { commit: "a" });
    expect(actionsOf(await app.deploy(objects, { redeploy: true }))).toEqual({ "Job/migrate": "unchanged" });
    expect(actionsOf(await app.deploy(objects, {}, { commit: "b" }))).toEqual({ "Job/migrate": "replace" });
  });

  for (const wait of ["ready", "applied"] as const) {
    scenario(`that its lifetime removed does not run again (waiting until ${wait})`, async ({ app }) => {
      const seed = (image: string) => [job("seed", { image }, { ttlSecondsAfterFinished: 0 })];
      await app.deploy(seed("seed:1"), {}, {}, wait);
      await eventually(async () => expect(await app.kubectl("get", "jobs", "-o", "name")).toBe(""));
      const again = await app.deploy(seed("seed:1"), {}, {}, "ready");
      expect([again.status, actionsOf(again)]).toEqual(["ready", { "Job/seed": "unchanged" }]);
      expect(actionsOf(await app.plan(seed("seed:2")))).toEqual({ "Job/seed": "create" });
    });
  }
});
