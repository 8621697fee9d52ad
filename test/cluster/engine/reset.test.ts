import { describe } from "vitest";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { run } from "@/lib/operations/begin";
import { objectLabel } from "@/lib/model/names";
import type { Plan } from "@/lib/model/plan";
import { actionsOf, scenario, TestEnvironment } from "@/test/support/environment";
import { eventually, kubectl } from "@/test/support/kubectl";
import { annotated, claim, configMap, deployment, job, object, pod, statefulSet } from "@/test/support/objects";

const options = { reset: true };
const planOf = (app: TestEnvironment) => planDeploy(app.context, { name: app.name, options });
const reset = (app: TestEnvironment, digest?: string) =>
  run(app.context, { type: "deploy", request: { name: app.name, options, digest } }, "ready");
const lostData = ({ changes }: Plan) =>
  changes
    .filter(({ losesData }) => losesData)
    .map(objectLabel)
    .sort();
const mounting = (...names: string[]) => ({
  volumes: names.map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
});
const using = (name: string, ...claims: string[]) =>
  deployment(name, {}, { template: pod(name, {}, mounting(...claims)) });

async function uids(app: TestEnvironment): Promise<Record<string, string>> {
  const { items } = JSON.parse(await app.kubectl("get", "pvc,deploy,sts,job,cm", "-o", "json"));
  return Object.fromEntries(items.map(({ kind, metadata }: any) => [`${kind}/${metadata.name}`, metadata.uid]));
}

describe.concurrent("a reset", { timeout: 240_000 }, () => {
  scenario(
    "empties its own volumes and seeds again, and leaves a shared namespace's others",
    async ({ app, expect }) => {
      await app.share();
      await app.plant(claim("theirs"));
      const neighbour = await new TestEnvironment().share(app.namespace);
      const retention = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
      const objects = [
        statefulSet("db", "1Gi", retention),
        using("web", "uploads", "theirs", "precious"),
        claim("uploads"),
        annotated(claim("precious"), { "offshoot.dev/keep": "true" }),
        job("seed"),
        job("gone", {}, { ttlSecondsAfterFinished: 0 }),
        configMap("settings", { set: "${SET}" }),
      ];
      const inputs = { commit: "a".repeat(40), parameters: { SET: "full" } };
      await app.deploy([claim("dropped")], {}, { ...inputs });
      await Promise.all([
        app.deploy(objects, {}, inputs, "ready"),
        neighbour.deploy([statefulSet("db-1")], {}, {}, "ready"),
      ]);
      await eventually(async () => expect(await app.get("job/gone")).toBeUndefined());
      const before = await uids(app);

      const plan = await planOf(app);
      expect(plan.blockers).toEqual([]);
      expect(lostData(plan)).toEqual(
        ["data-db-0", "dropped", "uploads"].map((name) => `PersistentVolumeClaim/${name}`),
      );
      expect(plan.warnings.filter(({ code }) => code === "data-stays").map((warning) => warning.object)).toEqual([
        "PersistentVolumeClaim/precious",
        "PersistentVolumeClaim/theirs",
      ]);
      expect(actionsOf(plan)).toMatchObject({ "Job/seed": "replace", "Job/gone": "create" });
      expect(await uids(app)).toEqual(before);

      const result = await reset(app, plan.digest);
      expect(result).toMatchObject({ status: "ready", commit: inputs.commit, operation: { type: "reset" } });
      const after = await uids(app);
      expect(
        Object.keys(before)
          .filter((label) => after[label] && after[label] !== before[label])
          .sort(),
      ).toEqual([
        "Deployment/web",
        "Job/seed",
        "PersistentVolumeClaim/data-db-0",
        "PersistentVolumeClaim/uploads",
        "StatefulSet/db",
      ]);
      expect(Object.keys(before).filter((label) => !after[label])).toEqual(["PersistentVolumeClaim/dropped"]);
      expect((await app.get("configmap/settings")).data).toEqual({ set: "full" });
      expect(new Set(Object.values(actionsOf(await app.plan(objects, {}, inputs))))).toEqual(new Set(["unchanged"]));
      expect(lostData(await planOf(app))).toContain("PersistentVolumeClaim/data-db-0");
      await kubectl(["delete", "namespace", app.namespace, "--wait=false"]);
    },
  );

  scenario("stops nothing while somebody else's pod has one of its claims", async ({ app, expect }) => {
    await app.deploy([using("web", "uploads"), claim("uploads")]);
    await app.plant(object("v1", "Pod", "backup", pod("backup", {}, mounting("uploads"))));
    const before = await uids(app);
    await expect(reset(app)).rejects.toMatchObject({ code: "blocked", problems: [{ code: "claim-in-use" }] });
    expect(await uids(app)).toEqual(before);
  });
});
