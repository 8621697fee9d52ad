import { describe } from "vitest";
import { drift } from "@/lib/queries/drift";
import { actionsOf, changeOf, scenario } from "@/test/support/environment";
import { secret } from "@/test/support/objects";
import { changed, commit } from "./chart-app";
import { availableAt, createdAt, job, listen, marked, server, settings } from "./hook-objects";

const argo = (hook?: string, wave?: number, policy?: string) => ({
  "argocd.argoproj.io/hook": hook,
  "argocd.argoproj.io/sync-wave": wave?.toString(),
  "argocd.argoproj.io/hook-delete-policy": policy,
});

describe.concurrent("a post hook", () => {
  scenario("starts when the rest is ready, or is waiting for it", async ({ app, expect }) => {
    const initContainers = [
      { name: "schema", image: "tool:1", command: ["sh", "-c", "until migrated; do sleep 1; done"] },
    ];
    await app.deploy([
      server("db", {}, { seconds: "2" }),
      server("web", {}, { container: "schema", seconds: "9999" }, {}, { initContainers }),
      server("api", {}, {}, { envFrom: [{ secretRef: { name: "made-by-the-hook" } }] }),
      job("migrate", marked("post-install")),
    ]);
    expect(await createdAt(app, "job/migrate")).toBeGreaterThanOrEqual(await availableAt(app, "db"));
    expect(await availableAt(app, "web")).toBe(Infinity);
  });

  scenario("does not run after a rollout that has failed, and stays due", async ({ app, expect }) => {
    const ran = listen(app);
    const source = (image: string) => [server("db", {}, {}, { image }), job("seed", marked("post-install"))];
    expect(await app.attempt(source("db:missing"))).toMatchObject({
      status: "failed",
      problems: [{ code: "image-not-found" }],
    });
    expect(ran()).toEqual([]);
    await app.deploy(source("db:1"));
    expect(ran()).toEqual(["seed"]);
  });
});

describe.concurrent("a hook's name", () => {
  scenario("may be an ordinary object's, or another phase's", async ({ app, expect }) => {
    const ran = listen(app);
    const early = marked("pre-install,pre-upgrade", { "delete-policy": "hook-succeeded" });
    const reading = { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "login", key: "early" } } }] };
    const source = (value: string) => [
      settings("app", value),
      settings("app", "hook", marked("post-install,post-upgrade")),
      secret("login", { early: "1" }, { type: "example.com/early", metadata: { annotations: early } }),
      secret("login", { final: "1" }),
      job("check", marked("pre-install,pre-upgrade", { weight: "1" }), {}, reading),
      job("check", marked("post-upgrade")),
      job("check", {}),
    ];
    for (const [value, hooks] of [
      ["1", ["login", "check-hook", "app"]],
      ["2", ["login", "check-hook", "app", "check-hook"]],
    ] as const) {
      await app.deploy(source(value), { replace: true });
      expect(ran()).toEqual(hooks);
      expect((await app.get("configmap/app")).data).toEqual({ value });
      const { type, data, metadata } = await app.get("secret/login");
      expect([type, Object.keys(data), metadata.annotations]).toEqual(["Opaque", ["final"], undefined]);
    }
    expect([changed(await app.deploy(source("2"))), ran(), (await drift(app.context, app.name)).items]).toEqual([
      {},
      [],
      [],
    ]);
    expect((await app.plan([...source("2"), job("check", marked("post-upgrade"))])).blockers).toMatchObject([
      { code: "duplicate-object" },
    ]);
  });

  scenario("may be left to generateName, as may that of a Job that runs at each commit", async ({ app, expect }) => {
    const nameless = (annotations: object) => ({
      ...job("", annotations),
      metadata: { generateName: "run-", annotations },
    });
    const source = [nameless({}), nameless({}), nameless(argo("PreSync"))];
    expect(Object.keys(actionsOf(await app.deploy(source, {}, commit("a"))))).toEqual(
      expect.arrayContaining(["Job/run-job", "Job/run-job2", "Job/run-hook3"]),
    );
    expect(changed(await app.deploy(source, {}, commit("a")))).toEqual({});
    expect(Object.values(changed(await app.deploy(source, {}, commit("b"))))).toEqual([
      "replace",
      "replace",
      "replace",
    ]);
  });
});

describe.concurrent("Argo CD's", () => {
  scenario("hooks run in their phases, and its waves in order", async ({ app, expect }) => {
    const ran = listen(app);
    const source = [
      server("web", argo(undefined, 2)),
      job("migrate", argo("Sync", 1), {}, { envFrom: [{ configMapRef: { name: "needed" } }] }),
      settings("needed", "1", argo("Sync", -1, "HookSucceeded")),
      server("db", {}, { seconds: "2" }),
      job("smoke", argo("PostSync")),
      job("second", argo("PreSync", 10)),
      job("first", argo("PreSync", 9, "BeforeHookCreation,HookSucceeded")),
      job("drop", argo("PostDelete")),
      job("alarm", argo("SyncFail")),
      job("manual", { ...argo("Skip"), ...marked("pre-install") }),
    ];
    const { summary, changes } = await app.deploy(source);
    expect(summary).toContain("Applies in 4 waves, each once the one before is ready.");
    expect(changeOf({ changes }, "Job/alarm")).toMatchObject({
      action: "unchanged",
      consequences: ["Is a hook that runs only when a deploy fails"],
    });
    expect(ran()).toEqual(["first", "second", "needed", "migrate", "smoke"]);
    expect(
      (await app.kubectl("get", "jobs,configmaps", "-l", "offshoot.dev/id", "-o", "jsonpath={..metadata.name}")).split(
        " ",
      ),
    ).toEqual(["migrate", "second", "smoke"]);
    expect(await createdAt(app, "job/migrate")).toBeGreaterThanOrEqual(await availableAt(app, "db"));
    expect(await createdAt(app, "deployment/web")).toBeGreaterThanOrEqual(
      Date.parse((await app.get("job/migrate")).status.completionTime),
    );
    expect(await createdAt(app, "job/smoke")).toBeGreaterThanOrEqual(await availableAt(app, "web"));
    expect([changed(await app.deploy(source)), ran()]).toEqual([{}, []]);
    await app.teardown("applied");
    expect(ran()).toEqual(["drop"]);
  });

  scenario("wave that fails keeps the later ones back, and runs the SyncFail hooks", async ({ app, expect }) => {
    const ran = listen(app);
    const source = [
      job("migrate", {}, { crash: "no such table" }),
      settings("late", "1", argo(undefined, 1)),
      job("alarm", argo("SyncFail")),
    ];
    expect(await app.attempt(source)).toMatchObject({ status: "failed", problems: [{ object: "Job/migrate" }] });
    expect([ran(), await app.get("configmap/late")]).toEqual([["alarm"], undefined]);
    expect((await app.record()).inventory).toContainEqual(
      expect.objectContaining({ name: "alarm", uid: expect.any(String) }),
    );
    expect((await app.plan([job("drop", argo("PostDelet"))])).blockers).toMatchObject([{ code: "unknown-hook" }]);
  });
});
