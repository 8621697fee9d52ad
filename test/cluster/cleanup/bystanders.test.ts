import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, test, type TestContext } from "vitest";
import { stampsOf } from "@/lib/model/bulk";
import { describeReview } from "@/lib/model/bulk-words";
import { actionsOf, changeOf, TestEnvironment } from "@/test/support/environment";
import { kubectl } from "@/test/support/kubectl";
import { annotated, claim, configMap, deployment, object, secret } from "@/test/support/objects";
import { ended, marked, openSite } from "./site";

const GIB = 2 ** 30;
const KEEP = { "helm.sh/resource-policy": "keep" };
const teardown = (name: string, request = {}) => ({ type: "teardown" as const, name, request });

describe.concurrent("what a teardown takes beyond its own objects", () => {
  test("every review lists others' claims and workloads, and counts their storage", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    const app = new TestEnvironment(site.context);
    await app.deploy([claim("ours"), deployment("web")]);
    const before = await site.offshoot.planTeardown(app.name);
    await app.plant(claim("dump", "23Gi"), deployment("debug"));

    const plan = await site.offshoot.planTeardown(app.name);
    expect(plan.changes.filter(({ foreign }) => foreign)).toMatchObject([
      { name: "dump", action: "delete", losesData: true, storage: 23 * GIB, managedBy: "kubectl" },
      { name: "debug", action: "delete" },
    ]);
    const { items } = await site.offshoot.reviewBulk({ type: "teardown", names: [app.name] });
    expect(items[0]!.foreign).toEqual(["PersistentVolumeClaim/dump", "Deployment/debug"]);
    expect(describeReview("teardown", items)).toContain("24 GiB of storage");
    await expect(site.offshoot.start(teardown(app.name, { digest: before.digest }))).rejects.toMatchObject({
      code: "stale-plan",
    });
    await site.offshoot.run(teardown(app.name, { digest: plan.digest }), { wait: "applied" });
  });

  test("in a shared namespace, only a claim that goes with its owner is listed", async (context) => {
    const site = await openSite(context);
    const app = await site.launch();
    const { uid } = (await app.get(`configmap/${app.name}`)).metadata;
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: app.name, uid }];
    await site.plant(marked(claim("operated", "5Gi"), {}, { ownerReferences }), claim("neighbour"));
    const { changes } = await site.offshoot.planTeardown(app.name);
    context
      .expect(changes.filter(({ losesData }) => losesData))
      .toMatchObject([{ name: "operated", storage: 5 * GIB }]);
  });

  test("somebody else's kept object stops all but a person's teardown of that environment", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    const app = new TestEnvironment(site.context);
    await app.deploy([configMap("a")], {}, { ttl: "1h" });
    const review = async () => (await site.offshoot.reviewBulk({ type: "teardown", names: [app.name] })).items;
    const items = stampsOf(await review());
    await app.plant(annotated(secret("licence", { key: "k" }), KEEP));

    const naming = expect.stringContaining("Secret/licence");
    expect(await review()).toMatchObject([{ stamp: null, refusal: naming }]);
    const bulk = await ended(site.offshoot, await site.offshoot.startBulk({ type: "teardown", items }));
    expect(bulk.items).toMatchObject([{ state: "skipped", detail: naming }]);
    await expect(site.offshoot.start(teardown(app.name, { unlessHeld: true }))).rejects.toMatchObject({
      code: "kept-object",
    });
    site.forward("2h");
    for (const dryRun of [true, false])
      expect((await site.offshoot.expiryPass({ dryRun })).items).toMatchObject([
        { outcome: "skipped", detail: naming },
      ]);
    expect((await site.offshoot.status(app.name)).warnings).toMatchObject([{ code: "kept-object", message: naming }]);
    expect(await site.reasons()).toEqual({ [app.name]: ["stuck", "expired"] });
    expect(await app.get("secret/licence")).toBeDefined();

    expect((await app.teardown("applied")).warnings).toMatchObject([{ code: "kept-object", object: "Secret/licence" }]);
    expect(await app.get(`namespace/${app.name}`)).toBeUndefined();
  });

  test("the environment's own kept objects go with the namespace, unless a person added the mark", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    const app = new TestEnvironment(site.context);
    const web = annotated(deployment("web"), KEEP);
    await app.deploy([web, configMap("a"), annotated(configMap("dropped"), KEEP)]);
    await app.deploy([web, configMap("a")], {}, {}, "ready");
    const plan = await site.offshoot.planTeardown(app.name);
    expect(plan.warnings).toEqual([]);
    for (const label of ["Deployment/web", "ConfigMap/dropped"])
      expect(changeOf(plan, label).consequences[0]).toContain("Goes with the namespace");
    await app.kubectl("annotate", "configmap/a", "offshoot.dev/keep=true");
    expect((await app.teardown("applied")).warnings).toMatchObject([{ code: "kept-object", object: "ConfigMap/a" }]);
  });
});

/** Installs a release with Helm itself, so that its Secret is as Helm writes it. */
async function install({ onTestFinished }: TestContext, release: string, namespace: string) {
  const role = (name: string) => object("rbac.authorization.k8s.io/v1", "ClusterRole", `${namespace}-${name}`);
  const objects = [marked(configMap("settings"), { app: release }), role("reader"), annotated(role("kept"), KEEP)];
  const chart = mkdtempSync(join(tmpdir(), "offshoot-release-"));
  onTestFinished(async () => {
    rmSync(chart, { recursive: true });
    await kubectl(["delete", "clusterrole", `${namespace}-reader`, `${namespace}-kept`, "--ignore-not-found"]);
  });
  mkdirSync(join(chart, "templates"));
  writeFileSync(join(chart, "Chart.yaml"), "apiVersion: v2\nname: app\nversion: 1.0.0\n");
  objects.forEach((each, index) => writeFileSync(join(chart, "templates", `${index}.yaml`), JSON.stringify(each)));
  await promisify(execFile)("helm", ["install", release, chart, "--namespace", namespace]);
  return { [`ClusterRole/${namespace}-reader`]: "delete", [`ClusterRole/${namespace}-kept`]: "keep" };
}

const rolesOf = async (namespace: string) =>
  (await kubectl(["get", "clusterroles", "-o", "name"])).match(new RegExp(`(?<=/${namespace}-).+`, "g"));

describe.concurrent("a discovered Helm release's cluster-scoped objects", () => {
  test("go with its group, unless they are marked to be kept", async (context) => {
    const site = await openSite(context, (namespace) => [{ namespace, groupBy: "app", match: "review-*" }]);
    const actions = await install(context, "review-a", site.namespace);
    const result = await site.offshoot.run(teardown(`review-a.${site.namespace}`), { wait: "ready" });
    context.expect(actionsOf(result)).toMatchObject(actions);
    context.expect(await rolesOf(site.namespace)).toEqual(["kept"]);
  });

  test("go with its namespace, also when Helm's Secret is not there to name them", async (context) => {
    const site = await openSite(context, (id) => [{ namespaceSelector: `purpose=${id}` }]);
    const namespace = `${site.namespace}-old`;
    await site.plantNamespace(namespace, { purpose: site.namespace });
    const actions = await install(context, "shop", namespace);
    const name = `namespace_${namespace}`;
    context.expect(actionsOf(await site.offshoot.planTeardown(name))).toMatchObject(actions);
    await kubectl(["delete", "secret", "-n", namespace, "-l", "owner=helm"]);
    context.expect(actionsOf(await site.offshoot.run(teardown(name), { wait: "applied" }))).toMatchObject(actions);
    context.expect(await rolesOf(namespace)).toEqual(["kept"]);
  });
});
