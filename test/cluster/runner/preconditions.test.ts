import { describe } from "vitest";
import { run } from "@/lib/operations/begin";
import { directOffshoot } from "@/lib/service/offshoot";
import { scenario, type TestEnvironment } from "@/test/support/environment";
import { eventually } from "@/test/support/kubectl";
import { configMap, deployment } from "@/test/support/objects";

const valued = (value: string) => [configMap("a", { value })];
const as = ({ context }: TestEnvironment, name: string) => directOffshoot(context, { name }, context.signal);
const codeOf = (asked: Promise<unknown>) =>
  asked.then(
    () => "done",
    (error) => error.code,
  );

describe.concurrent("a request with preconditions", () => {
  scenario("of two launches that wait for one Lease, only the first deploys", async ({ app, expect }) => {
    const lock = await app.context.store.lock(app.name, "tester", () => {});
    let queued = 0;
    const context = {
      ...app.context,
      report: ({ type }: { type: string }) => void (queued += Number(type === "queued")),
    };
    const launches = ["1", "2"].map((value) => {
      const request = app.request(valued(value), {}, { preconditions: { id: null } });
      return codeOf(run(context, { type: "deploy", request }, "applied"));
    });
    await eventually(() => expect(queued).toBeGreaterThanOrEqual(2));
    await lock.release();
    const codes = await Promise.all(launches);
    expect(codes.toSorted()).toEqual(["done", "environment-exists"]);
    expect((await app.get("configmap/a")).data.value).toBe(String(codes.indexOf("done") + 1));
  });

  scenario("is refused after a deploy, a teardown or a new launch, and so is its plan", async ({ app, expect }) => {
    await app.share();
    await app.deploy(valued("1"), {}, { commit: "a".repeat(40) });
    const offshoot = as(app, "alice");
    const { id, revision, commit } = await offshoot.status(app.name);
    const request = { name: app.name, revision, preconditions: { id, revision, commit } };
    const ask = async () => [
      await codeOf(offshoot.plan(request)),
      await codeOf(offshoot.run({ type: "deploy", request }, { wait: "applied" })),
    ];
    expect(await ask()).toEqual(["done", "done"]);
    await app.deploy(valued("1"), {}, { commit: "b".repeat(40) });
    expect(await ask()).toEqual(["deployed-since", "deployed-since"]);
    await app.deploy(valued("2"), {}, { commit: "a".repeat(40) });
    expect(await ask()).toEqual(["deployed-since", "deployed-since"]);
    expect((await app.get("configmap/a")).data.value).toBe("2");
    await app.teardown();
    expect(await ask()).toEqual(["environment-gone", "environment-gone"]);
    await app.deploy(valued("1"), {}, { commit: "a".repeat(40), preconditions: { id: null } });
    expect(await ask()).toEqual(["environment-replaced", "environment-replaced"]);
  });

  scenario("of any kind is refused by a hold that its person has not seen", async ({ app, expect }) => {
    await app.deploy([deployment("web")]);
    const { name } = app;
    const [alice, bob] = [as(app, "alice"), as(app, "bob")];
    const { hold } = await bob.hold(name, { reason: "Testing" });
    const request = { preconditions: { hold: null } };
    const web = { apiVersion: "apps/v1", kind: "Deployment", namespace: app.namespace, name: "web" };
    const codes = await Promise.all(
      [
        ...(["redeploy", "sleep", "wake", "teardown"] as const).map((type) => alice.start({ type, name, request })),
        alice.start({ type: "deploy", request: { name, options: { reset: true }, ...request } }),
        alice.restart(name, { ...web, ...request }),
        alice.extend(name, request),
        alice.hold(name, { reason: "Mine", pin: true, ...request }),
        alice.release(name, { preconditions: { hold: "2020-01-01T00:00:00.000Z" } }),
      ].map(codeOf),
    );
    expect(codes).toEqual(Array(9).fill("held-since"));
    expect(await codeOf(alice.cancel(name, { preconditions: { operation: `${name}.other` } }))).toBe("operation-since");
    expect(await app.record()).toMatchObject({ hold, operations: [{ type: "deploy" }] });

    const knowing = { preconditions: { hold: hold!.since } };
    expect((await alice.run({ type: "sleep", name, request: knowing }, { wait: "applied" })).status).toBe("sleeping");
  });
});
