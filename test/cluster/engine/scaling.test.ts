import { describe, expect } from "vitest";
import { drift } from "@/lib/queries/drift";
import { status } from "@/lib/queries/status";
import { actionsOf, scenario, type TestEnvironment } from "@/test/support/environment";
import { eventually } from "@/test/support/kubectl";
import { deployment, object, statefulSet } from "@/test/support/objects";

const replicas = async (app: TestEnvironment, label: string) => (await app.get(label)).spec.replicas;
const autoscaler = (metadata: object = {}) =>
  object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
    metadata,
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 5 },
  });

describe.concurrent("a workload that was scaled by hand", () => {
  scenario("is drift, whatever its manifest says of replicas, and a deploy puts it back", async ({ app }) => {
    const objects = [statefulSet("db"), deployment("two", {}, { replicas: 2 }), deployment("web")];
    await app.deploy(objects);
    await app.kubectl("scale", "statefulset/db", "deployment/two", "--replicas=0");
    await app.kubectl("scale", "deployment/web", "--replicas=3");
    const { items } = await drift(app.context, app.name);
    expect(items.map(({ object, type, path, expected, actual }) => [object, type, path, expected, actual])).toEqual([
      ["StatefulSet/db", "changed", "spec.replicas", 1, 0],
      ["Deployment/two", "changed", "spec.replicas", 2, 0],
      ["Deployment/web", "changed", "spec.replicas", 1, 3],
    ]);
    expect(await status(app.context, app.name)).toMatchObject({
      status: "failed",
      problems: [{ code: "scaled-to-zero" }, { code: "scaled-to-zero" }],
    });

    await app.deploy(objects);
    const labels = ["statefulset/db", "deployment/two", "deployment/web"];
    expect(await Promise.all(labels.map((label) => replicas(app, label)))).toEqual([1, 2, 1]);
    expect(new Set(Object.values(actionsOf(await app.plan(objects))))).toEqual(new Set(["unchanged"]));
  });

  scenario("is started again under an autoscaler that leaves it at zero", async ({ app }) => {
    await app.deploy([deployment("web"), autoscaler()]);
    await app.kubectl("scale", "deployment/web", "--replicas=0");
    await app.deploy([deployment("web"), autoscaler()]);
    expect(await replicas(app, "deployment/web")).toBe(1);
  });

  scenario("is not one that KEDA has stopped", async ({ app }) => {
    const objects = [deployment("web", {}, { replicas: 1 })];
    await app.deploy(objects);
    const owner = { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", name: "web", uid: crypto.randomUUID() };
    await app.plant(autoscaler({ ownerReferences: [owner] }));
    await app.kubectl("scale", "deployment/web", "--replicas=0");
    expect((await drift(app.context, app.name)).items).toEqual([]);
    await app.deploy(objects, { resetDrift: true });
    expect(await replicas(app, "deployment/web")).toBe(0);
    await eventually(async () => expect((await status(app.context, app.name)).status).toBe("ready"));
  });
});
