import { describe, expect } from "vitest";
import { contextFor } from "@/lib/operations/context";
import { drift } from "@/lib/queries/drift";
import { status } from "@/lib/queries/status";
import { begin, run } from "@/lib/operations/begin";
import type { Wait } from "@/lib/model/request";
import { actionsOf, changeOf, scenario, type TestEnvironment } from "@/test/support/environment";
import { eventually, kubectl } from "@/test/support/kubectl";
import { annotated, deployment, job, object, pod, statefulSet, workload } from "@/test/support/objects";

const sleep = (app: TestEnvironment) => run(app.context, { type: "sleep", name: app.name }, "ready");
const wake = (app: TestEnvironment, wait: Wait = "applied") => run(app.context, { type: "wake", name: app.name }, wait);
const replicas = async (app: TestEnvironment, label: string) => (await app.get(label)).spec.replicas;
const items = async (app: TestEnvironment, kinds: string): Promise<any[]> =>
  JSON.parse(await app.kubectl("get", kinds, "-o", "json", "--show-managed-fields")).items;

const cronJob = (name: string, spec = {}) =>
  object("batch/v1", "CronJob", name, {
    spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: job(name).spec }, ...spec },
  });

/** Each object's spec, and who owns what of it. */
async function snapshot(app: TestEnvironment) {
  return (await items(app, "deployments,statefulsets,daemonsets,cronjobs")).map(({ metadata, spec }) => ({
    spec,
    annotations: Object.keys(metadata.annotations ?? {}).filter((key) => key.startsWith("offshoot")),
    owners: Object.fromEntries(
      metadata.managedFields
        .filter(({ subresource }: any) => subresource !== "status")
        .map(({ manager, operation, subresource, fieldsV1 }: any) => [[manager, operation, subresource], fieldsV1]),
    ),
  }));
}

describe.concurrent("sleep", () => {
  scenario("stops every pod, keeps the volumes, is not drift, and waking restores all exactly", async ({ app }) => {
    const manifests = [
      deployment("web", {}, { replicas: 2 }),
      deployment("plain"),
      deployment("off", {}, { replicas: 0 }),
      deployment("api", {}, { replicas: 1 }),
      object("autoscaling/v2", "HorizontalPodAutoscaler", "api", {
        spec: {
          scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "api" },
          minReplicas: 2,
          maxReplicas: 4,
        },
      }),
      statefulSet("db", "1Gi", { persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } }),
      workload("DaemonSet", "agent"),
      cronJob("report"),
      cronJob("paused", { suspend: true }),
    ];
    await app.deploy(manifests, {}, {}, "ready");
    await eventually(async () => expect(await replicas(app, "deployment/api")).toBe(2));
    const before = await snapshot(app);
    const claim = (await app.get("pvc/data-db-0")).metadata.uid;
    const awakePlan = await app.plan(manifests);

    expect(await sleep(app)).toMatchObject({ status: "sleeping", warnings: [] });
    await eventually(async () => expect(await items(app, "pods")).toEqual([]));
    expect((await app.get("cronjob/report")).spec.suspend).toBe(true);
    expect(await status(app.context, app.name)).toMatchObject({ status: "sleeping", sleep: { by: "tester" } });

    const plan = await app.plan(manifests);
    expect(new Set(Object.values(actionsOf(plan)))).toEqual(new Set(["unchanged"]));
    expect(plan).toMatchObject({ warnings: awakePlan.warnings, digest: awakePlan.digest });
    expect(plan.summary).toContain(`Wakes ${app.name}, which is asleep.`);

    await sleep(app);
    expect((await wake(app, "ready")).status).toBe("ready");
    expect((await items(app, "pods")).length).toBe(7);
    expect(await snapshot(app)).toEqual(before);
    expect((await app.get("pvc/data-db-0")).metadata.uid).toBe(claim);
    expect((await drift(app.context, app.name)).items).toEqual([]);

    const { operations } = await app.record();
    expect((await wake(app, "ready")).status).toBe("ready");
    expect((await app.record()).operations).toEqual(operations);
  });

  scenario("replicas that were set by hand come back, whatever happened while it slept", async ({ app }) => {
    await app.deploy([deployment("web", {}, { replicas: 1 })]);
    await app.kubectl("scale", "deployment/web", "--replicas=3");
    await sleep(app);
    await app.kubectl("scale", "deployment/web", "--replicas=1");
    await app.kubectl("scale", "deployment/web", "--replicas=0");
    await wake(app);
    expect(await replicas(app, "deployment/web")).toBe(3);
    expect((await drift(app.context, app.name)).items).toMatchObject([{ path: "spec.replicas", manager: "kubectl" }]);
  });

  scenario("a deploy shows only its own changes, and wakes the rest", async ({ app }) => {
    const two = (name: string) => deployment(name, {}, { replicas: 2 });
    await app.deploy(["more", "none", "unset", "same"].map(two));
    await sleep(app);
    const next = [
      deployment("more", {}, { replicas: 3 }),
      deployment("none", {}, { replicas: 0 }),
      deployment("unset"),
      two("same"),
    ];
    const plan = await app.plan(next);
    expect(changeOf(plan, "Deployment/more").fields).toMatchObject([{ path: "spec.replicas", before: 2, after: 3 }]);
    expect(Object.values(actionsOf(plan))).toEqual(["update", "update", "update", "unchanged"]);

    await app.deploy(next, {}, { digest: plan.digest }, "ready");
    const running = (await items(app, "deployments")).map(({ metadata, status }) => [
      metadata.name,
      status.readyReplicas,
    ]);
    expect(Object.fromEntries(running)).toEqual({ more: 3, none: undefined, unset: 1, same: 2 });
    expect((await app.record()).sleep).toBeUndefined();
    expect(new Set(Object.values(actionsOf(await app.plan(next))))).toEqual(new Set(["unchanged"]));
  });

  scenario(
    "leaves others' objects running, and a teardown wakes what it lets go of",
    async ({ app, onTestFinished }) => {
      await app.share();
      onTestFinished(async () => void (await kubectl(["delete", "namespace", app.namespace, "--wait=false"])));
      await app.plant(deployment("theirs"));
      const patch = object("apps/v1", "Deployment", "theirs", { spec: { minReadySeconds: 1 } });
      await app.deploy([
        annotated(patch, { "offshoot.dev/mode": "patch" }),
        annotated(deployment("kept", {}, { replicas: 2 }), { "offshoot.dev/keep": "true" }),
        deployment("web"),
      ]);
      await sleep(app);
      expect([await replicas(app, "deployment/theirs"), await replicas(app, "deployment/kept")]).toEqual([1, 0]);

      expect((await app.teardown()).status).toBe("deleted");
      expect([await app.get("deployment/web"), await replicas(app, "deployment/kept")]).toEqual([undefined, 2]);
      await expect(wake(app)).rejects.toMatchObject({ code: "being-deleted" });
    },
  );

  scenario(
    "suspends a running Job, scales a custom kind, and says what stays running",
    async ({ app, onTestFinished }) => {
      const group = `${app.name}.example.com`;
      const definition = (kind: string, spec: object, subresources = {}) =>
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${kind.toLowerCase()}s.${group}`, {
          spec: {
            group,
            scope: "Namespaced",
            names: { kind, plural: `${kind.toLowerCase()}s` },
            versions: [
              {
                name: "v1",
                served: true,
                storage: true,
                subresources,
                schema: {
                  openAPIV3Schema: {
                    type: "object",
                    properties: { spec: { type: "object", properties: { size: spec } } },
                  },
                },
              },
            ],
          },
        });
      const scale = { scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" } };
      const definitions = [
        definition("Pool", { type: "integer" }, scale),
        definition("Quorum", { type: "integer", minimum: 1 }, scale),
      ];
      onTestFinished(
        async () => void (await kubectl(["delete", "crd", ...definitions.map((d) => d.metadata.name), "--wait=false"])),
      );
      const unplaceable = pod("seed", {}, { restartPolicy: "Never", nodeSelector: { room: "none" } });
      const manifests = [
        ...definitions,
        object(`${group}/v1`, "Pool", "pool", { spec: { size: 3 } }),
        object(`${group}/v1`, "Quorum", "quorum", { spec: { size: 3 } }),
        job("seed", {}, { template: unplaceable }),
        object("v1", "Pod", "bare", pod("bare")),
      ];
      const options = { allowKinds: ["CustomResourceDefinition"] };
      await app.deploy(manifests, options);
      const state = async () => [
        (await app.get(`pools.${group}/pool`)).spec.size,
        (await app.get("job/seed")).spec.suspend,
      ];

      const { status, warnings } = await sleep(app);
      expect([status, ...warnings.map(({ object }) => object)]).toEqual(["sleeping", "Quorum/quorum", "Pod/bare"]);
      expect(await state()).toEqual([0, true]);
      expect(new Set(Object.values(actionsOf(await app.plan(manifests, options))))).toEqual(new Set(["unchanged"]));
      await wake(app);
      expect(await state()).toEqual([3, false]);
    },
  );

  scenario("one that is cut off halfway is finished by doing it again", async ({ app }) => {
    await app.deploy(["a", "b"].map((name) => deployment(name, {}, { replicas: 2 })));
    for (const [type, expected] of [
      ["sleep", 0],
      ["wake", 2],
    ] as const) {
      const abort = new AbortController();
      const started = await begin(contextFor(app.context, app.context.actor, abort.signal), { type, name: app.name });
      abort.abort();
      expect((await started.until("applied")).status).toBe("failed");
      await run(app.context, { type, name: app.name }, "applied");
      expect([await replicas(app, "deployment/a"), await replicas(app, "deployment/b")]).toEqual([expected, expected]);
    }
    expect(await app.record()).toMatchObject({ intent: "running", failure: [] });
  });
});
