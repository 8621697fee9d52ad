import { describe, expect } from "vitest";
import type { Actor } from "@/lib/model/service";
import type { Context } from "@/lib/operations/context";
import { hold, release } from "@/lib/operations/lifetime/holds";
import { extend } from "@/lib/operations/lifetime/lifetime";
import { restart } from "@/lib/operations/restart";
import { scenario, type TestEnvironment } from "@/test/support/environment";
import { eventually } from "@/test/support/kubectl";
import { configMap, deployment } from "@/test/support/objects";

const web = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
const as = (app: TestEnvironment, actor: Partial<Actor>): Context => ({
  ...app.context,
  actor: { name: "tester", ...actor },
});
const developerOf = (project: string): Partial<Actor> => ({
  rights: { name: "tester", id: "tester", role: null, projects: { [project]: "developer" }, authorIn: [] },
});
const moveTo = (app: TestEnvironment, project: string) =>
  app.context.store.update(app.name, (record) => ({ ...record, project }));
const lock = (app: TestEnvironment) => app.context.store.lock(app.name, "colleague", () => {});
const generation = async (app: TestEnvironment) => (await app.get("deployment/web")).metadata.generation;

async function activityOf({ context: { store, cluster }, name }: TestEnvironment, action: string) {
  return (await store.activity.read(cluster)).filter((entry) => entry.environment === name && entry.action === action);
}

/** Gives a restart once it is waiting for the Lease. */
async function queuedRestart(app: TestEnvironment, actor: Partial<Actor>) {
  const queued: string[] = [];
  const ended = restart({ ...as(app, actor), report: ({ type }) => void queued.push(type) }, app.name, web);
  await eventually(() => expect(queued).toContain("queued"));
  return { ended };
}

describe.concurrent("a restart", () => {
  scenario("waits for the Lease, counts once for its key, and leaves the deploy newest", async ({ app, expect }) => {
    const { operation } = await app.deploy([deployment("web")]);
    const held = await lock(app);
    const both = [await queuedRestart(app, { idempotencyKey: "1" }), await queuedRestart(app, { idempotencyKey: "1" })];
    expect(await generation(app)).toBe(1);
    await held.release();
    await Promise.all(both.map(({ ended }) => ended));
    expect(await generation(app)).toBe(2);
    expect(await activityOf(app, "restart")).toMatchObject([{ outcome: "done", detail: "Deployment/web" }]);
    expect((await app.record()).operations).toEqual([operation]);
    await restart(as(app, { idempotencyKey: "2" }), app.name, web);
    expect(await generation(app)).toBe(3);
  });

  scenario("is refused if the name has passed to another project while it waited", async ({ app, expect }) => {
    await app.deploy([deployment("web")]);
    await moveTo(app, "shop");
    const held = await lock(app);
    const { ended } = await queuedRestart(app, developerOf("shop"));
    await moveTo(app, "bank");
    await Promise.all([expect(ended).rejects.toMatchObject({ code: "no-such-environment" }), held.release()]);
    expect(await generation(app)).toBe(1);
  });
});

describe.concurrent("an extension, a hold and a release", () => {
  scenario("do not wait for the Lease, and a repeat of one undoes nothing", async ({ app, expect }) => {
    await app.deploy([configMap("a")], {}, { ttl: "1d" });
    const held = await lock(app);
    const keyed = (idempotencyKey: string) => as(app, { idempotencyKey });
    const before = (await app.record()).expiresAt!;
    expect((await extend(keyed("0"), app.name, { by: "1h" })).expiresAt! > before).toBe(true);
    await hold(keyed("1"), app.name, { reason: "Demo" });
    await release(keyed("2"), app.name);
    expect((await hold(keyed("1"), app.name, { reason: "Demo" })).hold).toBeUndefined();
    await hold(keyed("3"), app.name, { reason: "Another demo" });
    expect((await release(keyed("2"), app.name)).hold).toMatchObject({ reason: "Another demo" });
    expect([(await activityOf(app, "hold")).length, (await activityOf(app, "release")).length]).toEqual([2, 1]);
    await held.release();
  });

  scenario("are authorised on the very record that they change", async ({ app, expect }) => {
    await app.deploy([configMap("a")]);
    await moveTo(app, "shop");
    await app.context.store.update(app.name, (record) => ({ ...record, owner: "colleague" }));
    await hold(as(app, { name: "colleague" }), app.name, { reason: "Demo" });
    await expect(release(as(app, developerOf("shop")), app.name)).rejects.toMatchObject({ code: "not-allowed" });
    await expect(extend(as(app, developerOf("bank")), app.name)).rejects.toMatchObject({ code: "no-such-environment" });
    expect((await app.record()).hold).toMatchObject({ by: "colleague" });
  });
});
