import { describe, it } from "vitest";
import { eventually } from "@/test/support/kubectl";
import { readCase } from "./cases";
import { BUSYBOX, environment, job, object, push, workload } from "./environment";

const registry = "127.0.0.1:5000";
const quota = (memory: string) =>
  object("v1", "ResourceQuota", "budget", { spec: { hard: { "requests.memory": memory } } });

describe.concurrent("the same manifests deploy once the cause is put right by hand", () => {
  it("a Secret is made", async (context) => {
    const app = environment(context);
    const { text } = readCase("missing-secret");
    const [problem] = (await app.deploy(text)).problems;
    context.expect(problem?.message).toBe('web cannot start: Secret "jwt-secret" does not exist.');
    context.expect(text.split("\n")[problem!.line! - 1]).toContain("jwt-secret");
    await app.plant(object("v1", "Secret", "jwt-secret", { stringData: { JWT_KEY: "key" } }));
    context.expect(await app.deploy(text)).toMatchObject({ status: "ready", problems: [] });
  });

  it("an image is pushed", async (context) => {
    const app = environment(context);
    const manifests = [workload("Deployment", "web", { image: `${registry}/${app.name}:1` })];
    context.expect((await app.deploy(manifests)).problems).toMatchObject([{ code: "image-not-found" }]);
    await push(app.name);
    context.expect(await app.deploy(manifests)).toMatchObject({ status: "ready", problems: [] });
  });

  it("a quota is raised", async (context) => {
    const app = environment(context);
    await app.kubectl("create", "namespace", app.name);
    await app.plant(quota("16Mi"));
    const manifests = [workload("Deployment", "web", { resources: { requests: { memory: "32Mi" } } })];
    context.expect((await app.deploy(manifests, "-n", app.name)).problems).toMatchObject([{ code: "quota-exceeded" }]);
    await app.plant(quota("64Mi"));
    await eventually(async () =>
      context.expect((await app.get("quota/budget")).status.hard["requests.memory"]).toBe("64Mi"),
    );
    context.expect(await app.deploy(manifests, "-n", app.name)).toMatchObject({ status: "ready", problems: [] });
  });

  it("a setting that it crashed without is given", async (context) => {
    const app = environment(context);
    const command = ["sh", "-c", '[ "$MODE" ] && httpd -f -p 8080'];
    const manifests = [
      workload("Deployment", "web", { command, envFrom: [{ configMapRef: { name: "extra", optional: true } }] }),
    ];
    context.expect((await app.deploy(manifests)).problems).toMatchObject([{ code: "crash" }]);
    await app.plant(object("v1", "ConfigMap", "extra", { data: { MODE: "review" } }));
    context.expect(await app.deploy(manifests)).toMatchObject({ status: "ready", problems: [] });
  });
});

describe.concurrent("a corrected deploy never fails on the last one's pods", () => {
  for (const kind of ["Deployment", "StatefulSet", "DaemonSet"]) {
    it(kind, async (context) => {
      const app = environment(context);
      const deploy = (image: string) => app.deploy([workload(kind, "web", { image })]);
      context.expect((await deploy(`${registry}/missing/web:1`)).status).toBe("failed");
      context.expect(await deploy(BUSYBOX)).toMatchObject({ status: "ready", problems: [] });
    });
  }
});

describe.concurrent("waiting", () => {
  it("for an image ends when it is pushed, and uses up none of a Job's tries", async (context) => {
    const { expect } = context;
    const app = environment(context);
    const image = `${registry}/${app.name}:1`;
    const manifests = [
      workload("Deployment", "web", { image }),
      workload("StatefulSet", "db", { image }),
      job("seed", { image, command: ["true"] }),
    ];
    const deploying = app.deploy(manifests, "--wait-for-image", "8m");
    const podsTried = async () =>
      new Set<string>(
        (await app.get("events")).items.flatMap(({ involvedObject: { kind, name } }: any) =>
          kind === "Pod" && name.startsWith("seed-") ? name : [],
        ),
      );
    await eventually(async () => expect((await podsTried()).size).toBeGreaterThan(1), 300_000);
    expect(await app.status()).toMatchObject({ status: "waiting", cause: expect.stringContaining(image) });

    await push(app.name);
    expect(await deploying).toMatchObject({ status: "ready", problems: [] });
    expect((await app.get("job/seed")).status.failed).toBeUndefined();
  });

  it("for an image that never comes ends as failed", async (context) => {
    const app = environment(context);
    const result = await app.deploy(readCase("image-not-found").text, "--wait-for-image", "15s");
    context.expect(result).toMatchObject({ status: "failed", problems: [{ code: "image-not-found" }] });
  });

  it("is superseded by a new deploy", async (context) => {
    const app = environment(context);
    const first = app.deploy(readCase("image-not-found").text, "--wait-for-image", "8m");
    await eventually(async () => context.expect((await app.get("pods")).items).not.toEqual([]), 300_000);
    await eventually(async () => context.expect((await app.status()).status).toBe("waiting"), 300_000);
    context.expect((await app.deploy([workload("Deployment", "web")])).status).toBe("ready");
    context.expect((await first).operation.outcome).toBe("superseded");
  });

  it("with --no-fail-fast outlasts a missing Secret", async (context) => {
    const app = environment(context);
    const deploying = app.deploy(readCase("missing-secret").text, "--no-fail-fast");
    await eventually(async () => context.expect(await app.kubectl("get", "pods")).toContain("ConfigError"), 300_000);
    context.expect(await app.status()).toMatchObject({ status: "deploying", problems: [{ code: "missing-secret" }] });
    await app.plant(object("v1", "Secret", "jwt-secret", { stringData: { JWT_KEY: "key" } }));
    context.expect((await deploying).status).toBe("ready");
  });
});

describe.concurrent("with no deploy", () => {
  it("an environment that breaks turns failed, and ready again when it heals", async (context) => {
    const app = environment(context);
    const secret = object("v1", "Secret", "jwt-secret", { stringData: { JWT_KEY: "key" } });
    const state = (expected: object) =>
      eventually(async () => context.expect(await app.status()).toMatchObject(expected), 300_000);
    context
      .expect(
        (
          await app.deploy([
            secret,
            workload("Deployment", "web", { envFrom: [{ secretRef: { name: "jwt-secret" } }] }),
          ])
        ).status,
      )
      .toBe("ready");

    await app.kubectl("delete", "secret/jwt-secret");
    await app.kubectl("delete", "pods", "--all");
    await state({ status: "failed", problems: [{ code: "missing-secret" }] });
    await app.plant(secret);
    await app.kubectl("rollout", "status", "deployment/web");
    await state({ status: "ready", problems: [] });
  });
});
