import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, test } from "vitest";
import { drift } from "@/lib/queries/drift";
import { Projects } from "@/lib/config/projects";
import { actionsOf, changeOf, testContext, TestEnvironment } from "@/test/support/environment";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap, deployment, secret } from "@/test/support/objects";
import { startServer } from "@/test/support/server";

const folder = mkdtempSync(join(tmpdir(), "offshoot-copies-"));
const vault = uniqueName("vault");
const control = testContext().store.namespace;
const made = [vault];
const shop = { project: "shop", branch: "main" };
const reader = (name: string, from: string) => [deployment(name, { envFrom: [{ secretRef: { name: from } }] })];
const put = (namespace: string, object: object) =>
  kubectl(["-n", namespace, "apply", "-f", "-"], JSON.stringify(object));
const valueOf = async (app: TestEnvironment, name: string) => atob((await app.get(`secret/${name}`)).data.password);

function configWith(copy: string[]): string {
  const file = join(folder, `${uniqueName()}.yaml`);
  writeFileSync(file, JSON.stringify({ projects: { shop: { source: { directory: "." }, copy } } }));
  return file;
}
const contextWith = async (...copy: string[]) => testContext({ projects: await Projects.load(configWith(copy)) });

async function tenant(copy: string[], namespace?: string) {
  const app = await new TestEnvironment(await contextWith(...copy)).share(namespace);
  made.push(app.namespace);
  return app;
}

beforeAll(() => Promise.all([kubectl(["create", "namespace", vault]), testContext().store.key()]));
afterAll(async () => {
  rmSync(folder, { recursive: true });
  await kubectl(["delete", "namespace", ...new Set(made), "--wait=false", "--ignore-not-found"]);
});

describe.concurrent("a project's copies", { timeout: 240_000 }, () => {
  test("are hidden, are not stored, and follow a rotation that changes nothing else", async (context) => {
    const { expect } = context;
    await put(control, secret("login", { password: "first-password" }));
    await put(vault, configMap("roots", { "ca.crt": "root-certificate" }));
    const copy = ["secret/login", `${vault}/configmap/roots`];
    const app = new TestEnvironment(await contextWith(...copy));
    made.push(app.name);
    const result = await app.deploy(reader("web", "login"), {}, shop, "ready");
    expect(result.warnings).toEqual([]);
    expect(actionsOf(result)).toMatchObject({ "Secret/login": "create", "ConfigMap/roots": "create" });
    const stored = JSON.stringify([result, await app.context.store.revisions.list(await app.record())]);
    for (const value of ["first-password", btoa("first-password"), "root-certificate"])
      expect(stored).not.toContain(value);
    expect(await valueOf(app, "login")).toBe("first-password");
    const { digest } = await app.plan(reader("web", "login"), {}, shop);

    await put(control, secret("login", { password: "second-password" }));
    const behind = await app.plan(reader("web", "login"), {}, shop);
    expect(changeOf(behind, "Secret/login").fields).toEqual([
      { path: "data.password", before: "(hidden)", after: "(hidden)", hidden: true },
    ]);
    expect(behind.digest).toBe(digest);
    expect((await drift(app.context, app.name)).items).toEqual([]);

    const server = await startServer({ config: configWith(copy), env: { OFFSHOOT_NAMESPACE: control } });
    context.onTestFinished(async () => void (await server.stop()));
    await eventually(async () => expect(await valueOf(app, "login")).toBe("second-password"));
    await kubectl(["-n", control, "delete", "secret", "login"]);
    await put(control, secret("login", { password: "third-password" }, { type: "example.com/login" }));
    await eventually(async () => expect(await valueOf(app, "login")).toBe("third-password"));
    expect(await app.deploy(reader("web", "login"), {}, { ...shop, digest })).toMatchObject({ revision: 1 });
    expect((await app.get("deployment/web")).metadata.generation).toBe(1);
  });

  test("stay in a shared namespace until the last environment that needs them has gone", async ({ expect }) => {
    await put(vault, secret("shared", { password: "one" }));
    const copy = [`${vault}/secret/shared`];
    const first = await tenant(copy);
    const [second, third] = await Promise.all([tenant(copy, first.namespace), tenant(copy, first.namespace)]);
    await Promise.all([first, second, third].map((app) => app.deploy([configMap(app.name)], {}, shop)));
    const { uid } = (await first.get("secret/shared")).metadata;

    third.context = await contextWith();
    const adopting = await third.refusal([secret("shared", { password: "mine" })], { adopt: true }, shop);
    expect(adopting.problems).toMatchObject([{ code: "copy-conflict" }]);
    expect(actionsOf(await third.deploy([configMap(third.name)], {}, shop))["Secret/shared"]).toBe("keep");
    expect(actionsOf(await first.teardown())["Secret/shared"]).toBe("keep");
    expect((await first.get("secret/shared")).metadata.uid).toBe(uid);
    expect(actionsOf(await second.teardown())["Secret/shared"]).toBe("delete");
    expect(await first.get("secret/shared")).toBeUndefined();
    expect(await kubectl(["-n", vault, "get", "secret", "shared", "-o", "name"])).toContain("shared");
  });

  test("take the place of an object that has left the manifests", async ({ expect }) => {
    await put(vault, secret("moved", { password: "copied" }));
    const app = await tenant([]);
    await app.deploy([configMap("app"), secret("moved", { password: "written" })], {}, shop);
    app.context = await contextWith(`${vault}/secret/moved`);
    await app.deploy([configMap("app")], {}, shop);
    expect(await valueOf(app, "moved")).toBe("copied");
  });

  test("block a deploy when the source is missing or Offshoot's own, or the name is taken", async ({ expect }) => {
    await put(vault, secret("taken", { password: "ours" }));
    const app = await tenant(["secret/absent", `${control}/secret/offshoot-keys`, `${vault}/secret/taken`]);
    await app.plant(secret("taken", { password: "theirs" }));
    const { problems } = await app.refusal([configMap("app")], {}, shop);
    expect(problems.map(({ code }) => code)).toEqual(["missing-copy-source", "copy-not-allowed", "copy-conflict"]);
    expect(await valueOf(app, "taken")).toBe("theirs");
    expect(await app.get("configmap/app")).toBeUndefined();
    for (const copy of [["pod/web"], ["secret/offshoot-keys"], ["a/secret/x", "b/secret/x"]])
      await expect(contextWith(...copy)).rejects.toMatchObject({
        problems: [{ message: expect.stringContaining("copy") }],
      });
  });

  test("are left out for a fork", async ({ expect }) => {
    const app = await tenant(["secret/absent"]);
    const plan = await app.plan([configMap("app")], {}, { ...shop, branch: "fork:12" });
    expect(actionsOf(plan)).toEqual({ "ConfigMap/app": "create" });
    expect(plan.blockers).toEqual([]);
  });
});
