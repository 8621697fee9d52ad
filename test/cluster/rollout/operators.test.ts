import { describe, expect } from "vitest";
import { drift } from "@/lib/queries/drift";
import { status } from "@/lib/queries/status";
import { confined } from "@/test/cluster/confinement/served";
import { installKind } from "@/test/support/custom-kind";
import { scenario } from "@/test/support/environment";
import { eventually, kubectl } from "@/test/support/kubectl";
import { annotated, deployment, object, secret, service } from "@/test/support/objects";

const probed = { readinessProbe: { tcpSocket: { port: 80 } } };

describe.concurrent("what a controller is asked for", () => {
  scenario("a Secret for an annotated Ingress is waited for, without a warning", async ({ app }) => {
    const tls = [{ secretName: "web-tls" }];
    const defaultBackend = { service: { name: "web", port: { number: 80 } } };
    const ingress = object("networking.k8s.io/v1", "Ingress", "web", { spec: { tls, defaultBackend } });
    const objects = [
      deployment("web", { ...probed, envFrom: [{ secretRef: { name: "web-tls" } }] }),
      service("web"),
      annotated(ingress, { "kubernetes.io/tls-acme": "true" }),
    ];
    expect((await app.deploy(objects)).warnings).toEqual([]);
    await eventually(async () =>
      expect(await status(app.context, app.name)).toMatchObject({
        status: "deploying",
        warnings: [{ code: "missing-secret", message: expect.stringContaining("cert-manager") }],
      }),
    );
    await app.plant(secret("web-tls", { key: "k" }));
    expect((await app.deploy(objects, {}, {}, "ready")).status).toBe("ready");
  });

  scenario("a generated key is there before the pods start, and no reset of drift removes it", async ({ app }) => {
    const valueFrom = { secretKeyRef: { name: "login", key: "password" } };
    const objects = [
      annotated(object("v1", "Secret", "login"), { "secret-generator.v1.mittwald.de/autogenerate": "password" }),
      deployment("web", { ...probed, env: [{ name: "PASSWORD", valueFrom }] }),
    ];
    const deploying = app.deploy(objects, {}, {}, "ready");
    await eventually(() => app.kubectl("patch", "secret/login", "-p", '{"stringData":{"password":"generated"}}'));
    expect(await deploying).toMatchObject({ status: "ready", warnings: [] });
    expect((await drift(app.context, app.name)).items).toEqual([]);
    await app.deploy(objects, { resetDrift: true });
    expect((await app.get("secret/login")).data).toEqual({ password: btoa("generated") });
  });
});

confined("a custom object's phase decides the status, until its manifest opts out", async ({ app, onTestFinished }) => {
  const group = `${app.name}.example.com`;
  const kind = await installKind(group, "Database");
  onTestFinished(async () => void (await kubectl(["delete", "crd", kind, "--wait=false"])));
  await app.configure({ allow: { kinds: [`Database.${group}`] } });
  const database = object(`${group}/v1`, "Database", "db", { spec: { size: 1 } });
  await app.deploy([database]);
  const patch = JSON.stringify({ status: { state: "CreateFailed", errorMessage: "no such version" } });
  await app.kubectl("patch", kind, "db", "--subresource=status", "--type=merge", "-p", patch);
  const cause = "Database/db has failed: no such version.";
  expect(await status(app.context, app.name)).toMatchObject({ status: expect.not.stringMatching("ready"), cause });
  expect(await app.attempt([database], { timeout: "1s" }, {}, "ready")).toMatchObject({
    status: "failed",
    problems: [{ message: cause }],
  });
  const optedOut = annotated(database, { "offshoot.dev/wait": "false" });
  expect((await app.deploy([optedOut], {}, {}, "ready")).status).toBe("ready");
});
