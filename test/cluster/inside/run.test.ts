import { it } from "vitest";
import { shopUser } from "@/test/cluster/checks/app";
import { eventually, finishPods, kubectl } from "@/test/support/kubectl";
import { annotated, job, object } from "@/test/support/objects";

/** `behaviour` tells the sandbox's node what the container does. */
function jobThat(name: string, behaviour: Record<string, string>, container: object = {}) {
  const made = job(name, container, { backoffLimit: 0 });
  const annotations = Object.entries(behaviour).map(([key, value]) => [`sandbox.offshoot.dev/${key}`, value]);
  made.spec.template.metadata.annotations = Object.fromEntries(annotations);
  return made;
}

const cronJob = (name: string, behaviour: Record<string, string>) =>
  object("batch/v1", "CronJob", name, {
    spec: { schedule: "0 0 1 1 *", jobTemplate: { spec: jobThat(name, behaviour).spec } },
  });

const jobsIn = async (namespace: string): Promise<any[]> =>
  JSON.parse(await kubectl(["-n", namespace, "get", "jobs", "-o", "json"])).items;
const uidsIn = async (namespace: string) => (await jobsIn(namespace)).map(({ metadata }) => metadata.uid);

it.concurrent("a run prints its log, gives its outcome, and leaves the environment as it was", async (context) => {
  const { expect } = context;
  const me = shopUser(context);
  const hook = annotated(jobThat("migrate", { log: "migrated" }), {
    "helm.sh/hook": "pre-install",
    "helm.sh/hook-delete-policy": "hook-succeeded",
  });
  me.manifests(jobThat("seed", { log: "seeded 3 rows" }), cronJob("report", { crash: "no such table" }), hook);
  await me.run(0, me.deploy);
  const before = await uidsIn(me.name);

  const seeded = await me.run(0, ["run", me.name, "job/seed"]);
  expect(seeded.stdout.match(/seeded 3 rows/g)).toHaveLength(1);
  expect(seeded.stderr).toMatch(/^On the cluster of the context [^]*Job\/seed of .* succeeded/);
  expect((await me.run(0, ["run", me.name, "migrate"])).stdout).toContain("migrated");
  expect(await me.json(1, ["run", me.name, "cronjob/report"])).toMatchObject({
    status: "ready",
    operation: { type: "run", outcome: "failed", reason: "CronJob/report" },
    jobRun: { log: expect.arrayContaining(["no such table"]) },
  });
  expect((await me.json(2, ["run", me.name, "deploy/web"])).error.fix).toContain("CronJob/report");

  expect(await uidsIn(me.name)).toEqual(before);
  expect((await me.json(0, ["drift", me.name])).items).toEqual([]);
  const again = await me.json(0, me.deploy);
  expect([again.revision, again.changes.filter(({ action }: any) => action !== "unchanged")]).toEqual([1, []]);
});

it.concurrent("a Job that failed the deploy makes the environment ready by succeeding", async (context) => {
  const { expect } = context;
  const me = shopUser(context);
  const seed = jobThat("seed", { log: "seeded" }, { envFrom: [{ configMapRef: { name: "late" } }] });
  // The Deployment must have stayed up for long enough, or the status would wait for it too.
  await me.run(0, me.deploy);
  me.manifests(seed);
  await me.run(0, [...me.deploy, "--no-wait"]);
  await kubectl(["-n", me.name, "patch", "job/seed", "-p", '{"spec":{"activeDeadlineSeconds":1}}']);
  await eventually(async () =>
    expect((await jobsIn(me.name))[0].status.conditions).toContainEqual(expect.objectContaining({ type: "Failed" })),
  );
  await kubectl(["-n", me.name, "create", "configmap", "late"]);

  expect(await me.json(0, ["run", me.name, "job/seed"])).toMatchObject({
    status: "ready",
    operation: { outcome: "passed" },
  });
  const after = await uidsIn(me.name);
  expect((await me.json(0, me.deploy)).revision).toBe(2);
  expect(await uidsIn(me.name)).toEqual(after);
});

it.concurrent(
  "a run is in the inventory, outlasts its server without running twice, and stops when cancelled",
  async (context) => {
    const { expect } = context;
    const me = shopUser(context);
    me.manifests(cronJob("slow", { log: "begun", seconds: "600" }));
    const first = await me.serve();
    await me.run(0, me.deploy);

    const running = me.start("run", me.name, "cj/slow");
    await eventually(() => expect(running.output.stdout).toContain("begun"));
    const [{ metadata }] = await jobsIn(me.name);
    expect(await me.status()).toMatchObject({
      status: "ready",
      objects: expect.arrayContaining([expect.objectContaining({ name: metadata.name })]),
    });
    await first.stop();
    await finishPods(me.name, "--selector=job-name");
    await me.serve();
    await eventually(async () =>
      expect((await me.status()).operations[0]).toMatchObject({ outcome: "passed", resumed: 1 }),
    );
    const made = await kubectl([
      "-n",
      me.name,
      "get",
      "events",
      "--field-selector=involvedObject.kind=Job,reason=SuccessfulCreate",
      "-o",
      "name",
    ]);
    expect(made.trim().split("\n")).toHaveLength(1);

    const second = me.start("run", me.name, "cj/slow");
    await eventually(() => expect(second.output.stdout).toContain("begun"));
    await me.run(0, ["cancel", me.name]);
    expect((await second.ended).code).toBe(1);
    expect(await jobsIn(me.name)).toEqual([]);
    const { status, objects } = await me.status();
    expect([status, objects.filter(({ kind }: any) => kind === "Job")]).toEqual(["ready", []]);
  },
);
