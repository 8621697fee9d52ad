import { describe } from "vitest";
import { drift } from "@/lib/queries/drift";
import { run } from "@/lib/operations/begin";
import { planTeardown } from "@/lib/operations/teardown/teardown";
import { actionsOf, changeOf, scenario } from "@/test/support/environment";
import { job, listen, marked, settings } from "./hook-objects";

describe.concurrent("hooks", () => {
  scenario("run by weight around the rest: at launch, and when a deploy changes something", async ({ app, expect }) => {
    const ran = listen(app);
    const hooks = [
      job(
        "migrate",
        marked("pre-install, pre-upgrade", { weight: "10" }),
        {},
        { envFrom: [{ configMapRef: { name: "needed" } }] },
      ),
      settings("needed", "1", marked("pre-install,pre-upgrade", { weight: "9", "delete-policy": "hook-succeeded" })),
      job("seed", marked("post-install", { "delete-policy": "hook-succeeded" })),
      job("ping", marked("test")),
    ];
    const source = (value: string) => [...hooks, settings("app", value)];
    const plan = await app.plan(source("1"));
    expect(plan.summary).toEqual([
      "Creates ConfigMap/app.",
      "Runs Job/migrate first, and waits for it.",
      "Runs Job/seed last, and waits for it.",
    ]);
    expect(changeOf(plan, "Job/migrate").consequences).toEqual([
      "Runs before the rest is deployed, as a pre-install hook",
    ]);

    await app.deploy(source("1"), {}, { digest: plan.digest });
    expect(ran()).toEqual(["needed", "migrate", "seed"]);
    const [migrate, made] = await Promise.all([app.get("job/migrate"), app.get("configmap/app")]);
    expect(migrate.status.succeeded).toBe(1);
    expect(Number(migrate.metadata.resourceVersion)).toBeLessThan(Number(made.metadata.resourceVersion));
    expect(await app.kubectl("get", "jobs", "-o", "name")).toMatch(/^job.batch\/migrate\s*$/);
    expect(await app.get("configmap/needed")).toBeUndefined();

    const again = await app.deploy(source("1"));
    expect(new Set(Object.values(actionsOf(again)))).toEqual(new Set(["unchanged"]));
    expect([again.revision, ran(), (await drift(app.context, app.name)).items]).toEqual([1, [], []]);

    expect(actionsOf(await app.deploy(source("2")))).toMatchObject({
      "Job/migrate": "replace",
      "Job/seed": "unchanged",
    });
    expect(ran()).toEqual(["needed", "migrate"]);
    expect((await app.get("job/migrate")).metadata.uid).not.toBe(migrate.metadata.uid);

    await run(app.context, { type: "deploy", request: { name: app.name, options: { reset: true } } }, "applied");
    expect(ran()).toEqual(["needed", "migrate", "seed"]);
    expect(actionsOf(await app.deploy([settings("app", "2")]))).toEqual({
      "ConfigMap/app": "unchanged",
      "Job/migrate": "delete",
    });
  });

  scenario("that fail end the deploy with the cause, and stay due until they succeed", async ({ app, expect }) => {
    const ran = listen(app);
    const source = (secret: string, value = "1") => [
      job("first", marked("pre-install"), {}, { envFrom: [{ secretRef: { name: secret } }] }),
      job("last", marked("post-upgrade", { "delete-policy": "hook-failed" }), { crash: "no such table" }),
      settings("app", value),
    ];
    const stuck = await app.attempt(source("login"), { timeout: "1h" });
    expect(stuck).toMatchObject({
      status: "failed",
      problems: [{ code: "missing-secret", object: "Job/first", file: "app.yaml" }],
    });
    expect(await app.get("configmap/app")).toBeUndefined();
    expect((await app.record()).inventory).toContainEqual(expect.objectContaining({ name: "first" }));

    await app.kubectl("create", "secret", "generic", "login");
    await app.deploy(source("login"));
    expect(ran()).toEqual(["first", "first"]);

    const crashed = await app.attempt(source("login", "2"));
    expect(crashed.status).toBe("failed");
    expect(JSON.stringify(crashed.problems)).toMatch(/The hook Job\/last failed.*no such table/);
    expect(await app.get("job/last")).toBeUndefined();
    expect(actionsOf(await app.plan(source("login", "2")))).toEqual({
      "ConfigMap/app": "unchanged",
      "Job/first": "unchanged",
      "Job/last": "create",
    });
  });

  scenario("that run last leave the rollout's verdict to the rollout", async ({ app, expect }) => {
    const template = {
      metadata: { labels: { app: "web" } },
      spec: { containers: [{ name: "app", image: "web:1", envFrom: [{ secretRef: { name: "late" } }] }] },
    };
    const web = {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web" },
      spec: { selector: { matchLabels: { app: "web" } }, template },
    };
    expect(await app.deploy([web, job("seed", marked("post-install"))])).toMatchObject({
      status: "deploying",
      problems: [],
    });
    expect((await app.record()).rollout.tracked).toMatchObject([{ name: "web" }]);
  });

  for (const shared of [false, true]) {
    scenario(
      `run at teardown, in ${shared ? "a shared" : "its own"} namespace`,
      async ({ app, expect, onTestFinished }) => {
        if (shared) await app.share();
        if (shared)
          onTestFinished(async () => void (await app.kubectl("delete", "namespace", app.namespace, "--wait=false")));
        const ran = listen(app);
        const reading = { envFrom: [{ configMapRef: { name: "app" } }] };
        const { metadata, spec } = job("after", marked("post-delete"));
        const pod = {
          apiVersion: "v1",
          kind: "Pod",
          metadata: { ...metadata, annotations: { ...metadata.annotations, ...spec.template.metadata.annotations } },
          spec: spec.template.spec,
        };
        await app.deploy([settings("app"), job("before", marked("pre-delete"), {}, reading), pod]);
        expect(ran()).toEqual([]);
        expect((await planTeardown(app.context, app.name)).summary).toContain(
          "Runs Job/before first, and waits for it.",
        );
        expect(await app.teardown(shared ? "ready" : "applied")).toMatchObject({ problems: [], warnings: [] });
        expect(ran()).toEqual(["before", "after"]);
        expect(
          await Promise.all(
            ["configmap/app", "job/before", "pod/after"].map((label) =>
              shared ? app.get(label) : app.get(`namespace/${app.name}`),
            ),
          ),
        ).toEqual([undefined, undefined, undefined]);
      },
    );
  }

  scenario(
    "of a release that is taken over are those of an upgrade, and none runs when all is let go of",
    async ({ app, expect, onTestFinished }) => {
      await app.share();
      onTestFinished(async () => void (await app.kubectl("delete", "namespace", app.namespace, "--wait=false")));
      const ran = listen(app);
      const hooks = [job("seed", marked("post-install")), job("migrate", marked("pre-upgrade"))];
      const release = { "meta.helm.sh/release-name": app.name, "meta.helm.sh/release-namespace": app.namespace };
      await app.plant(...hooks, settings("app", "1", release), settings("more", "1", release));
      const source = [...hooks, job("drop", marked("pre-delete")), settings("app"), settings("more")];

      expect(changeOf(await app.plan(source), "Job/migrate").consent).toBe("--adopt");
      const { warnings } = await app.deploy(source, { adopt: true });
      const forget = `kubectl -n ${app.namespace} delete secret -l owner=helm,name=${app.name}`;
      expect(warnings).toMatchObject([
        { evidence: ["The same goes for ConfigMap/more."], fix: expect.stringContaining(forget) },
      ]);
      expect(ran()).toEqual(["migrate"]);

      await app.kubectl("annotate", "configmap/app", "configmap/more", "offshoot.dev/keep=true");
      expect(actionsOf(await app.teardown())).toEqual({
        "ConfigMap/app": "keep",
        "ConfigMap/more": "keep",
        "Job/migrate": "delete",
      });
      expect(ran()).toEqual([]);
    },
  );

  scenario("stop a teardown once, and never for good", async ({ app, expect }) => {
    await app.deploy([settings("app"), job("backup", marked("pre-delete"), { crash: "bucket is full" })]);
    const stopped = await app.teardown("applied");
    expect(stopped.operation.outcome).toBe("failed");
    expect(stopped.problems[0]!.fix).toContain("tear it down again");
    expect(await app.get("configmap/app")).toBeDefined();
    expect(await app.teardown("applied")).toMatchObject({ problems: [], warnings: [{ object: "Job/backup" }] });
    expect(await app.get(`namespace/${app.name}`)).toBeUndefined();
  });
});
