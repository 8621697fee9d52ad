import { describe, expect } from "vitest";
import { status } from "@/lib/queries/status";
import { compare } from "@/lib/queries/history";
import { actionsOf, scenario } from "@/test/support/environment";
import { eventually } from "@/test/support/kubectl";
import { claim, configMap, deployment } from "@/test/support/objects";

describe.concurrent("a problem points at where its value came from", () => {
  const sized = deployment("web", { resources: { limits: { memory: "${MEMORY}" } } }, { replicas: "${REPLICAS}" });
  const manifests = [{ ...sized, metadata: { name: "web", labels: { tier: "${TIER}", app: "${ENVIRONMENT}" } } }];

  scenario.for([
    ["REPLICAS", "1.5", "spec.replicas must be a whole number, and is a fraction."],
    ["REPLICAS", "-1", "must be greater than or equal to 0"],
    ["MEMORY", "lots", "is not a quantity"],
    ["TIER", "not valid", "label"],
  ] as const)("a parameter: %s=%s", async ([name, value, message], { app }) => {
    const parameters = { REPLICAS: "1", MEMORY: "64Mi", TIER: "web", [name]: value };
    expect((await app.plan(manifests, {}, { parameters })).blockers).toMatchObject([
      {
        message: expect.stringContaining(message),
        parameters: [name],
        fix: expect.stringContaining(`parameter ${name}.`),
      },
    ]);
  });

  scenario("a parameter in an image that does not exist, and then an edit by hand", async ({ app }) => {
    const web = [deployment("web", { image: "web:${TAG}" })];
    const failed = await app.attempt(web, {}, { parameters: { TAG: "missing" } }, "ready");
    expect(failed.problems).toMatchObject([{ file: "app.yaml", parameters: ["TAG"] }]);

    await app.deploy(web, {}, { parameters: { TAG: "1" } }, "ready");
    await app.kubectl("set", "image", "deployment/web", "app=web:missing-too");
    await eventually(async () => {
      const [problem] = (await status(app.context, app.name)).problems;
      expect(problem?.fix).toContain("set by hand, with kubectl-set");
      expect([problem?.file, problem?.line, problem?.parameters]).toEqual([undefined, undefined, undefined]);
    });
  });

  scenario("the manifest, if only another field was edited", async ({ app }) => {
    await app.attempt([deployment("web", { image: "web:missing" })], {}, {}, "ready");
    await app.kubectl("scale", "deployment/web", "--replicas=2");
    await eventually(async () =>
      expect((await status(app.context, app.name)).problems).toMatchObject([{ file: "app.yaml" }]),
    );
  });
});

scenario("the steps, the history and the objects tell what a prune deleted from what it kept", async ({ app }) => {
  const slow = { ...configMap("slow"), metadata: { name: "slow", finalizers: ["example.com/hold"] } };
  await app.deploy([configMap("a"), configMap("b"), slow, claim("data")]);
  const { operation } = await app.deploy([configMap("a", { key: "new" }), configMap("b")]);
  expect(operation.steps.find(({ name }) => name === "apply")?.detail).toBe("Applied 1 change");
  expect(actionsOf(await compare(app.context, { from: `${app.name}@1`, to: app.name }))).toMatchObject({
    "ConfigMap/slow": "delete",
    "PersistentVolumeClaim/data": "keep",
  });

  const leaving = async () =>
    (await status(app.context, app.name)).objects
      .filter(({ relation }) => relation === "kept")
      .map(({ name, deleting }) => [name, deleting])
      .sort();
  expect(await leaving()).toEqual([
    ["data", undefined],
    ["slow", true],
  ]);
  await app.kubectl("patch", "configmap/slow", "--type=merge", "-p", '{"metadata":{"finalizers":[]}}');
  expect(await leaving()).toEqual([["data", undefined]]);
});
