import { assert, it } from "vitest";
import { eventually, finishPods, kubectl } from "@/test/support/kubectl";
import { annotated, configMap, job, object, pod } from "@/test/support/objects";
import { shopUser } from "./app";

const hook = (target: any, weight: number, policy?: string) =>
  annotated(target, {
    ...target.metadata.annotations,
    "helm.sh/hook": "test",
    "helm.sh/hook-weight": `${weight}`,
    ...(policy && { "helm.sh/hook-delete-policy": policy }),
  });

/** `behaviour` tells the sandbox's node what the container does. */
const testPod = (name: string, behaviour: Record<string, string>, spec: object = {}) =>
  annotated(
    object("v1", "Pod", name, { spec: pod(name, {}, { restartPolicy: "Never", ...spec }).spec }),
    Object.fromEntries(Object.entries(behaviour).map(([key, value]) => [`sandbox.offshoot.dev/${key}`, value])),
  );

const present = async (namespace: string) =>
  (await kubectl(["-n", namespace, "get", "pods,jobs,configmaps", "-l", "offshoot.dev/id", "-o", "name"]))
    .split("\n")
    .filter(Boolean);

const uidOf = (namespace: string, pod: string) =>
  eventually(() => kubectl(["-n", namespace, "get", "pod", pod, "-o", "jsonpath={.metadata.uid}"]));

/** A server that resumes a test makes its pod anew. */
async function finishNext(namespace: string, pod: string, before: string) {
  await eventually(async () => assert.notEqual(await uidOf(namespace, pod), before));
  await finishPods(namespace, pod);
}

it.concurrent(
  "tests run by weight with their helpers, keep their logs, and leave nothing unaccounted for",
  async (context) => {
    const { expect } = context;
    const me = shopUser(context);
    await me.run(0, me.deploy);
    expect((await me.json(2, ["test", me.name])).error.code).toBe("no-tests");

    const fixtures = hook(configMap("fixtures"), -1, "hook-succeeded");
    const first = hook(
      testPod("z-first", { log: "all is well" }, { volumes: [{ name: "f", configMap: { name: "fixtures" } }] }),
      0,
      "hook-succeeded",
    );
    const broken = hook(testPod("a-second", { crash: "expected 3, got 2" }), 1);
    me.manifests(fixtures, first, broken, hook(job("last"), 2));
    expect((await me.json(0, me.deploy)).changes.map(({ name }: any) => name)).toEqual(["web"]);
    expect(await present(me.name)).toEqual([]);

    const { stdout } = await me.run(1, ["test", me.name]);
    expect(stdout).toMatch(
      /z-first passed[^]*all is well[^]*a-second failed[^]*expected 3, got 2[^]*Job\/last has not run/,
    );
    await eventually(async () => expect(await present(me.name)).toEqual(["pod/a-second"]));
    const status = await me.status();
    expect(status).toMatchObject({ status: "ready", tests: "failed", problems: [] });
    expect(status.objects).toContainEqual(expect.objectContaining({ name: "a-second", relation: "owned" }));
    expect((await me.json(0, ["history", me.name])).items[0].outcome).toBe("ready");
    expect(await me.json(0, me.deploy)).toMatchObject({
      revision: status.revision,
      changes: [{ action: "unchanged" }],
    });

    me.manifests(fixtures, first, hook(job("last"), 2));
    await me.run(0, me.deploy);
    const passed = await me.json(0, ["test", me.name]);
    expect(passed.tests).toMatchObject([
      { state: "passed" },
      { object: "Job/last", state: "passed", log: expect.arrayContaining([expect.any(String)]) },
    ]);
    await eventually(async () => expect(await present(me.name)).toEqual(["job.batch/last"]));
    const activity = await me.json(0, ["activity", "--action", "test"]);
    expect(activity.items).toMatchObject([{ outcome: "passed" }, { outcome: "failed" }]);
  },
);

it.concurrent(
  "a server's tests follow each deploy, are confined, can be cancelled, give way, and are resumed",
  async (context) => {
    const { expect } = context;
    const me = shopUser(context, { tests: true });
    const server = await me.serve();
    const state = async () => (await server.api("GET", `/environments/${me.name}`)).json();
    const running = () =>
      eventually(async () => expect((await state()).testRun?.results).toMatchObject([{ state: "running" }]));

    me.manifests(hook(testPod("probe", {}, { hostNetwork: true }), 0));
    expect(await me.json(1, me.deploy)).toMatchObject({ status: "ready", problems: [{ code: "pod-not-allowed" }] });
    me.env.OFFSHOOT_SERVER = undefined;
    expect((await me.json(2, ["test", me.name])).blockers).toMatchObject([{ code: "pod-not-allowed" }]);
    me.env.OFFSHOOT_SERVER = server.origin;
    expect(await present(me.name)).toEqual([]);

    me.manifests(hook(testPod("probe", { seconds: "600" }), 0));
    await me.run(0, [...me.deploy, "--no-wait"]);
    await running();
    await me.run(0, ["cancel", me.name]);
    expect(await state()).toMatchObject({
      status: "ready",
      tests: "failed",
      testRun: { problems: [{ code: "cancelled" }] },
    });
    await eventually(async () => expect(await present(me.name)).toEqual([]));

    const slow = me.start("test", me.name);
    await running();
    me.manifests(hook(testPod("later", { seconds: "600" }), 0));
    await me.run(0, [...me.deploy, "--no-wait"]);
    expect(await slow.ended).toMatchObject({ code: 1, stdout: expect.stringContaining("took over") });

    await running();
    const before = await uidOf(me.name, "later");
    await server.stop("SIGKILL");
    await me.serve();
    await finishNext(me.name, "later", before);
    await me.run(0, ["wait", me.name]);
    expect((await me.status()).operations[0]).toMatchObject({ type: "test", outcome: "passed", resumed: 1 });
  },
);

it.concurrent.for(["SIGKILL", "SIGTERM"] as const)(
  "a deploy whose server ends by %s during its tests has their verdict from the next",
  async (signal, context) => {
    const { expect } = context;
    const me = shopUser(context, { tests: true });
    const server = await me.serve();
    me.manifests(
      hook(testPod("slow", { seconds: "600" }), 0),
      hook(testPod("broken", { crash: "expected 3, got 2" }), 1),
    );
    const deploy = me.start(...me.deploy);
    const before = await uidOf(me.name, "slow");
    await server.stop(signal);
    await me.serve(server);
    await finishNext(me.name, "slow", before);
    expect(await deploy.ended).toMatchObject({ code: 1, stdout: expect.stringContaining("expected 3, got 2") });
  },
);
