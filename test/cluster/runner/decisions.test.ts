import { describe, test } from "vitest";
import { begin, run } from "@/lib/operations/begin";
import { extend } from "@/lib/operations/lifetime/lifetime";
import { directOffshoot } from "@/lib/service/offshoot";
import { server } from "@/test/cluster/charts/hook-objects";
import { marked, openSite, reviewed } from "@/test/cluster/cleanup/site";
import { project } from "@/test/cluster/sleep/project";
import { scenario, TestEnvironment } from "@/test/support/environment";
import { eventually } from "@/test/support/kubectl";
import { configMap } from "@/test/support/objects";

const valued = (value: string) => [configMap("a", { value })];

describe.concurrent("what an operation acts on", () => {
  scenario("a rollback goes back from the deploy that was ahead of it in the queue", async ({ app, expect }) => {
    for (const value of ["1", "2"]) await app.deploy(valued(value));
    const lock = await app.context.store.lock(app.name, "tester", () => {});
    const queued = async (request: object) => {
      let waits = false;
      const context = { ...app.context, report: ({ type }: { type: string }) => void (waits ||= type === "queued") };
      const ended = run(context, { type: "deploy", request }, "applied");
      await eventually(() => expect(waits).toBe(true));
      return { ended };
    };
    const both = [await queued(app.request(valued("3"))), await queued({ name: app.name, rollback: true })];
    await lock.release();
    expect(await Promise.all(both.map(({ ended }) => ended))).toMatchObject([
      { revision: 3 },
      { revision: 4, operation: { type: "rollback" } },
    ]);
    expect((await app.get("configmap/a")).data.value).toBe("2");
  });

  scenario("of two environments that both planned to adopt an object, one gets it", async ({ app, expect }) => {
    await app.share();
    await app.plant(configMap("a", { value: "theirs" }));
    const rival = await new TestEnvironment().share(app.namespace);
    // The first has planned, and is held before it stores its intent until the rival has adopted the object.
    const { store } = app.context;
    const held = (inner: typeof store): typeof store => {
      const revisions = Object.assign(Object.create(inner.revisions), {
        async write(...args: Parameters<typeof store.revisions.write>) {
          await rival.deploy(valued("rival"), { adopt: true });
          return inner.revisions.write(...args);
        },
      });
      const until = (...args: Parameters<typeof store.until>) => held(inner.until(...args));
      return Object.create(inner, { until: { value: until }, revisions: { value: revisions } });
    };
    const request = app.request(valued("first"), { adopt: true });
    const { problems } = await run({ ...app.context, store: held(store) }, { type: "deploy", request }, "applied");
    expect(problems).toMatchObject([{ code: "changed-meanwhile" }]);
    await app.teardown();
    expect((await app.get("configmap/a")).data.value).toBe("rival");
    await rival.teardown("applied");
  });

  test("a superseded deploy keeps its commit in the activity", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    const app = await new TestEnvironment(site.context).share(site.namespace);
    const request = app.request([server("web", {}, { seconds: "600" })], {}, { commit: "a".repeat(40) });
    const first = await begin(app.context, { type: "deploy", request });
    const ended = first.until("ready");
    await first.until("applied");
    await app.deploy(valued("1"), {}, { commit: "b".repeat(40) });
    await ended;
    expect((await site.offshoot.activity({ outcome: "superseded" })).items).toMatchObject([{ commit: "a".repeat(40) }]);
  });

  test("a label of the project changes with it, and one that a person took off stays off", async (testing) => {
    const { context, request } = await project(testing, { labels: { team: "a", tier: "review" } }, valued("1"));
    const deploy = async (labels?: Record<string, string>) => {
      const { environment } = await run(context, { type: "deploy", request: { ...request("b"), labels } }, "applied");
      return (await context.store.read(environment))!.labels;
    };
    testing.expect(await deploy({ tier: "", own: "yes" })).toEqual({ team: "a", own: "yes" });
    Object.assign(context.projects.all()[0]!.labels, { team: "b" });
    testing.expect(await deploy()).toEqual({ team: "b", own: "yes" });
  });

  test("an API token is held to the project's cap, and not to a person's", async (testing) => {
    const { deploy } = await project(testing, { caps: { environments: 2, perPerson: 1 } }, valued("1"));
    const token = { name: "token:ci", machine: true };
    for (const branch of ["a", "b"]) await deploy(branch, token);
    await testing.expect(deploy("c", token)).rejects.toThrow("its cap is 2");
  });
});

describe.concurrent("a request with an idempotency key", () => {
  test("starts one operation, one bulk action or one extension, however often it comes", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    const app = await site.launch([], { ttl: "1d" });
    const keyed = (idempotencyKey: string) => ({ ...site.context, actor: { name: "tester", idempotencyKey } });
    const redeploy = (key: string) => run(keyed(key), { type: "redeploy", name: app.name }, "ready");
    const ends = [...(await Promise.all([redeploy("1"), redeploy("1")])), await redeploy("1"), await redeploy("2")];
    expect(ends.map(({ operation }) => operation.outcome)).toEqual(Array(4).fill("ready"));
    expect(new Set(ends.map(({ operation }) => operation.id)).size).toBe(2);
    expect((await app.record()).operations).toHaveLength(3);

    const expiry = async () => Date.parse((await app.record()).expiresAt!);
    const before = await expiry();
    await Promise.all([1, 2].map(() => extend(keyed("3"), app.name, { by: "1h" })));
    expect((await expiry()) - before).toBe(36e5);

    const offshoot = directOffshoot(site.context, keyed("4").actor, site.context.signal);
    const request = { ...(await reviewed(offshoot, "extend", [app.name])), by: "1h" };
    const [one, other] = await Promise.all([offshoot.startBulk(request), offshoot.startBulk(request)]);
    expect(other.id).toBe(one.id);
    await eventually(async () => expect((await offshoot.bulkAction(one.id)).endedAt).not.toBeNull());
    expect((await expiry()) - before).toBe(72e5);
  });
});

describe.concurrent("an unmanaged teardown", () => {
  const reviews = (namespace: string) => [{ namespace, groupBy: "app", match: "review-*", project: "shop" }];

  test("that was stuck ends as deleted once its finalizer lets go", async (context) => {
    const site = await openSite(context, reviews);
    await site.plant(marked(configMap("held"), { app: "review-a" }, { finalizers: ["example.com/backup"] }));
    const name = `review-a.${site.namespace}`;
    await site.offshoot.run({ type: "teardown", name, request: { timeout: "1s" } }, { wait: "ready" });
    const outcomes = async () => (await site.offshoot.activity({})).items.map(({ outcome }) => outcome);
    context.expect(await outcomes()).toEqual(["failed"]);
    await site.kubectl("patch", "configmap", "held", "--type=merge", "-p", '{"metadata":{"finalizers":null}}');
    context.expect(await outcomes()).toEqual(["deleted"]);
    context.expect(await site.context.store.unmanagedTeardowns.list()).toEqual([]);
  });

  test("whose process died before its deletions ends as failed", async (context) => {
    const site = await openSite(context, reviews);
    await site.plant(marked(configMap("held"), { app: "review-a" }, { finalizers: ["example.com/backup"] }));
    await site.offshoot.run({ type: "teardown", name: `review-a.${site.namespace}` }, { wait: "applied" });
    // This is what a process leaves that is killed just after it has stored its intent.
    const { unmanagedTeardowns } = site.context.store;
    const [stored] = await unmanagedTeardowns.list();
    const operation = { ...stored!.operation, outcome: "running" as const };
    await unmanagedTeardowns.update(stored!.lease, () => ({ ...stored!, operation }));
    context
      .expect((await site.offshoot.activity({})).items)
      .toMatchObject([{ outcome: "failed", detail: context.expect.stringContaining("interrupted") }]);
  });
});
