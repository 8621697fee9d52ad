import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, vi } from "vitest";
import { Projects } from "@/lib/config/projects";
import { connect } from "@/lib/kube/cluster";
import { annotationKeys } from "@/lib/kube/labels";
import { actionsOf, changeOf, scenario, testContext, type TestEnvironment } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";
import { configMap, service } from "@/test/support/objects";

/** Gives the environment a connection of its own, and tells which objects were dry-run on it since the last call. */
function watchDryRuns(app: TestEnvironment, rest: { projects?: Projects } = {}) {
  const cluster = connect();
  const sent = vi.spyOn(cluster.transport, "json");
  app.context = testContext({ cluster, ...rest });
  return () => {
    const names = sent.mock.calls.filter(([{ query }]) => query?.dryRun).map(([{ path }]) => path.split("/").at(-1));
    sent.mockClear();
    return names;
  };
}

const maps = (b = "1") => [configMap("a"), configMap("b", { key: b }), service("c")];

describe.concurrent("the work of a plan", () => {
  scenario("follows the size of the change, and gives the plan that a new process would", async ({ app }) => {
    const dryRuns = watchDryRuns(app);
    await app.deploy(maps());
    await app.plan(maps());
    expect(dryRuns()).toEqual(expect.arrayContaining(["a", "b", "c"]));

    const plan = await app.plan(maps("2"));
    expect(dryRuns()).toEqual(["b"]);
    watchDryRuns(app);
    expect(await app.plan(maps("2"))).toEqual(plan);
  });

  scenario("follows it too for a project's objects, whose provenance is new each time", async ({ app }) => {
    const folder = await mkdtemp(join(tmpdir(), "offshoot-work-"));
    await writeFile(join(folder, "offshoot.yaml"), "projects: {shop: {source: {directory: .}}}");
    const dryRuns = watchDryRuns(app, { projects: await Projects.load(join(folder, "offshoot.yaml")) });
    await app.deploy(maps(), {}, { project: "shop" });
    expect((await app.get("configmap/a")).metadata.annotations).toHaveProperty([annotationKeys.provenance]);
    await app.plan(maps());
    expect(dryRuns()).toContain("a");
    await app.plan(maps("2"));
    expect(dryRuns()).toEqual(["b"]);
    await rm(folder, { recursive: true });
  });

  scenario("never misses an edit, an addition or an object that was made again", async ({ app }) => {
    await app.deploy(maps());
    await app.plan(maps());
    await app.kubectl("patch", "configmap/a", "-p", '{"data":{"key":"edited"}}');
    await app.kubectl("patch", "configmap/b", "-p", '{"data":{"extra":"added"}}');
    await app.kubectl("delete", "service/c");
    await app.plant(service("c", { ports: [{ port: 81 }] }));

    // The second plan has the first one's findings to go by.
    for (const plan of [await app.plan(maps()), await app.plan(maps())]) {
      expect(actionsOf(plan)).toEqual({ "ConfigMap/a": "update", "ConfigMap/b": "unchanged", "Service/c": "adopt" });
      expect(plan.warnings).toContainEqual(expect.objectContaining({ code: "drift", object: "ConfigMap/b" }));
    }
    expect(changeOf(await app.plan(maps(), { resetDrift: true }), "ConfigMap/b").action).toBe("update");
  });

  scenario("compares an object that moves to another API version in that one", async ({ app }) => {
    const scaler = (apiVersion: string) => ({
      apiVersion,
      kind: "HorizontalPodAutoscaler",
      metadata: { name: "web" },
      spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 3 },
    });
    await app.deploy([scaler("autoscaling/v1")]);
    const { fields } = changeOf(await app.plan([scaler("autoscaling/v2")]), "HorizontalPodAutoscaler/web");
    expect(fields.filter(({ path }) => /^(apiVersion|spec)/.test(path))).toEqual([]);
  });

  scenario("repeats what the cluster warned of", async ({ app }) => {
    const dryRuns = watchDryRuns(app);
    const headless = [
      { ...service("c"), spec: { ports: [{ port: 80 }], clusterIP: "None", sessionAffinity: "ClientIP" } },
    ];
    await app.deploy(headless);
    const { warnings } = await app.plan(headless);
    expect(warnings.map(({ code }) => code)).toContain("cluster-warning");
    dryRuns();
    expect((await app.plan(headless)).warnings).toEqual(warnings);
    expect(dryRuns()).toEqual([]);
  });
});

describe.concurrent("the store", () => {
  scenario("writes on top of what another process wrote since it last looked", async ({ app }) => {
    await app.deploy(maps());
    const { store } = testContext();
    const label = (key: string) => (record: any) => ({ ...record, labels: { ...record.labels, [key]: "yes" } });
    await store.read(app.name);
    await testContext().store.update(app.name, label("theirs"));
    expect((await store.update(app.name, label("ours")))?.labels).toEqual({ theirs: "yes", ours: "yes" });
    await testContext().store.update(app.name, label("later"));
    expect((await store.update(app.name, () => undefined))?.labels).toHaveProperty("later");
  });

  scenario("deletes the old revisions that an interrupted deploy left", async ({ app }) => {
    for (const value of ["1", "2", "3"]) await app.deploy(maps(value));
    const { store } = app.context;
    await store.update(app.name, (record) => ({ ...record, outcomes: { 3: "applied" } }));
    await app.deploy(maps("4"));
    const left = await kubectl([
      "-n",
      store.namespace,
      "get",
      "secrets",
      `-loffshoot.dev/record-of=${app.name}`,
      "-oname",
    ]);
    expect(left.match(/\d+(?=\.0$)/gm)).toEqual(["3", "4"]);
  });
});
