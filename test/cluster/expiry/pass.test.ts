import { describe, expect, test } from "vitest";
import { begin } from "@/lib/operations/begin";
import { kubectl } from "@/test/support/kubectl";
import { claim, configMap, deployment } from "@/test/support/objects";
import { openSite, openWebhook, resultsOf } from "./site";

const HOUR = 36e5;

describe("expiry", () => {
  test("removes what has run out, once, and what was renewed stays", async (context) => {
    const site = await openSite(context);
    const [left, deployed, extended, opened, lasting] = await Promise.all([
      site.launch("2h"),
      site.launch("2h"),
      site.launch("2h"),
      site.launch("2h"),
      site.launch(undefined),
    ]);
    site.forward("90m");
    await deployed!.deploy([configMap(deployed!.name)]);
    await site.offshoot.extend(extended!.name);
    await site.offshoot.visit(opened!.name);
    expect((await site.offshoot.expiryPass()).items).toEqual([]);

    site.forward("1h");
    expect(resultsOf(await site.offshoot.expiryPass({ dryRun: true }))).toEqual({ [left!.name]: "teardown planned" });
    expect(await site.present()).toContain(left!.name);
    const passes = await Promise.all(["a", "b", "c"].map((name) => site.as(name).expiryPass()));
    expect(passes.flatMap(({ items }) => items).filter(({ outcome }) => outcome !== "skipped")).toMatchObject([
      { name: left!.name, outcome: "done" },
    ]);
    expect(await site.present()).toEqual([deployed, extended, opened, lasting].map((app) => app!.name).sort());
  });

  test("a deploy keeps an extension, unless it gives another lifetime", async (context) => {
    const site = await openSite(context);
    const app = await site.launch("2h");
    const { expiresAt } = await site.offshoot.extend(app.name, { by: "3d" });
    expect((Date.parse(expiresAt!) - Date.parse((await app.record()).deployedAt)) / HOUR).toBe(74);
    await app.deploy([configMap(app.name)], {}, { ttl: "2h" });
    expect((await app.record()).expiresAt).toBe(expiresAt);
    await app.deploy([configMap(app.name)], {}, { ttl: "1h" });
    const record = await app.record();
    expect((Date.parse(record.expiresAt!) - Date.parse(record.deployedAt)) / HOUR).toBe(1);
  });

  test("an environment with volumes sleeps for a whole day first, however late the pass", async (context) => {
    const site = await openSite(context);
    const [app, rescued] = await Promise.all([
      site.launch("1h", [claim("data"), deployment("web")]),
      site.launch("1h", [claim("other")]),
    ]);
    site.forward("3d");
    expect(resultsOf(await site.offshoot.expiryPass())).toEqual({
      [app.name]: "sleep done",
      [rescued.name]: "sleep done",
    });
    expect((await app.get("deployment/web")).spec.replicas).toBe(0);
    expect(await site.offshoot.status(app.name)).toMatchObject({ status: "sleeping", removesAt: expect.any(String) });

    site.forward("23h");
    expect((await site.offshoot.expiryPass()).items).toEqual([]);
    await site.offshoot.extend(rescued.name, { by: "1d" });
    site.forward("2h");
    expect(resultsOf(await site.offshoot.expiryPass())).toEqual({ [app.name]: "teardown done" });
    expect(await app.get("pvc/data")).toBeUndefined();
    expect(await app.get("pvc/other")).toBeDefined();
  });

  test("finishes a teardown whose process was stopped halfway", async (context) => {
    const site = await openSite(context);
    const app = await site.launch("1h");
    site.forward("2h");
    await site.context.store.update(app.name, (record) => {
      const startedAt = new Date(site.clock.now()).toISOString();
      const cut = { ...record.operations[0]!, id: `${app.name}.0`, type: "teardown" as const, startedAt };
      return { ...record, intent: "deleting", operations: [{ ...cut, outcome: "running", steps: [] }] };
    });
    expect(resultsOf(await site.offshoot.expiryPass())).toEqual({ [app.name]: "teardown done" });
    expect(await site.present()).toEqual([]);
  });

  test("remembers for 30 days who removed an environment, and then only in the activity", async (context) => {
    const site = await openSite(context);
    const [gone, lasting] = await Promise.all([site.launch("1h"), site.launch(undefined)]);
    site.forward("2h");
    await site.offshoot.expiryPass();
    site.forward("29d");
    await site.offshoot.expiryPass();
    expect(await site.offshoot.status(gone.name)).toMatchObject({
      status: "deleted",
      operations: [{ reason: "Expired" }],
    });
    site.forward("2d");
    await site.offshoot.expiryPass();
    expect(await site.context.store.heads()).toMatchObject([{ name: lasting.name }]);
    expect((await site.offshoot.activity({ environment: gone.name })).total).toBe(2);
  });

  test("warns once of each end, keeps names as text, and tries again after a failure", async (context) => {
    const webhook = await openWebhook(context);
    const site = await openSite(context, { webhookEnv: webhook.variable });
    const app = await site.launch("3d", [], "<!channel>&/@here");
    expect((await site.offshoot.expiryPass()).items).toEqual([]);

    site.forward("50h");
    webhook.status = 500;
    const failed = await site.offshoot.expiryPass();
    expect(resultsOf(failed)).toEqual({ [app.name]: "warn failed" });
    expect(JSON.stringify(failed)).not.toContain("hidden-part");
    webhook.status = 200;
    await Promise.all(["a", "b", "c"].map((name) => site.as(name).expiryPass()));
    expect(webhook.messages).toMatchObject([
      { text: expect.stringContaining(`tester: ${app.name} (&lt;!channel&gt;&amp;/`) },
    ]);
    expect(webhook.messages[0]!.text).not.toMatch(/[<>]|@here/);
    expect((await site.offshoot.expiry()).ending).toMatchObject([{ name: app.name, owner: "tester" }]);

    await site.offshoot.extend(app.name);
    expect((await site.offshoot.expiry()).ending).toEqual([]);
    site.forward("50h");
    await site.offshoot.expiryPass();
    expect(webhook.messages).toHaveLength(2);
  });
});

describe("a hold", () => {
  test("keeps expiry away until it ends, and a pin for good", async (context) => {
    const site = await openSite(context);
    const [held, pinned] = await Promise.all([site.launch("1h"), site.launch("1h")]);
    await site.as("qa").hold(held.name, { reason: "Testing checkout", for: "5h" });
    await site.offshoot.hold(pinned.name, { reason: "Shared", pin: true });
    await expect(site.offshoot.hold(held.name, { reason: "Mine" })).rejects.toThrow("already held by qa");
    await expect(site.offshoot.hold(held.name, { reason: "Mine", for: "31d" })).rejects.toThrow("at most 30d");
    await expect(site.offshoot.hold(held.name, { reason: " " })).rejects.toThrow("needs a reason");
    expect((await site.offshoot.planTeardown(held.name)).warnings).toMatchObject([{ code: "held" }]);

    site.forward("4h");
    expect((await site.offshoot.expiryPass()).items).toEqual([]);
    site.forward("2h");
    expect(resultsOf(await site.offshoot.expiryPass())).toEqual({ [held.name]: "teardown done" });
    await expect(site.offshoot.release(pinned.name)).rejects.toMatchObject({ code: "pinned" });
    const { expiresAt } = await site.offshoot.release(pinned.name, { pin: true });
    expect(Date.parse(expiresAt!)).toBeGreaterThan(site.clock.now());
  });

  test("that comes while an unattended teardown is being planned still stops it", async (context) => {
    const site = await openSite(context);
    const app = await site.launch("1h");
    const { store } = site.context;
    const checked = await app.record();
    await site.offshoot.hold(app.name, { reason: "Just in time" });
    // The teardown's first look is answered with the record as it was before the hold.
    const until = (signal: AbortSignal) => Object.assign(store.until(signal), { read: async () => checked });
    const late = { ...site.context, store: Object.assign(store.until(site.context.signal), { until }), guard: {} };
    await expect(begin(late, { type: "teardown", name: app.name })).rejects.toMatchObject({ code: "held" });
    expect(await site.present()).toEqual([app.name]);
    expect(await kubectl(["get", "leases", "-n", site.control, "-o", "name"])).toBe("");
  });
});

describe("the brake", () => {
  test("stops a pass after a clock error, and is lifted for exactly what was reviewed", async (context) => {
    const webhook = await openWebhook(context);
    const site = await openSite(context, { webhookEnv: webhook.variable, warnBefore: "0" });
    const apps = await Promise.all(["1h", "2h", "3h", "4h", "40d"].map((ttl) => site.launch(ttl)));
    const names = apps.map(({ name }) => name);
    site.forward("30d");
    const { items, brake } = await site.offshoot.expiryPass();
    expect(items).toEqual([]);
    expect(brake!.causes).toEqual([expect.stringMatching(/^4 of 5 .* clock/)]);

    // It stays on although what is left is no longer unusual.
    await Promise.all(names.slice(0, 2).map((name) => site.offshoot.extend(name, { by: "1d" })));
    const second = (await site.as("other").expiryPass()).brake!;
    expect(second.items.map(({ name }) => name)).toEqual(names.slice(2, 4).sort());
    await expect(site.offshoot.approveBrake(brake!.digest)).rejects.toMatchObject({ code: "stale-brake" });
    expect(await site.present()).toHaveLength(5);
    expect(webhook.messages).toMatchObject([{ text: expect.stringContaining("has stopped cleaning up") }]);

    await site.as("admin").approveBrake(second.digest);
    await site.offshoot.hold(names[2]!, { reason: "Still needed" });
    expect(await site.offshoot.expiryPass()).toMatchObject({
      items: [{ name: names[3], outcome: "done", detail: "Expired; approved by admin" }],
      brake: null,
    });
    expect(await site.present()).toEqual(names.toSpliced(3, 1).sort());
  });

  test("comes off by itself when the clock is put right", async (context) => {
    const site = await openSite(context);
    await Promise.all(["1h", "2h", "3h"].map((ttl) => site.launch(ttl)));
    site.forward("1d");
    expect((await site.offshoot.expiryPass()).brake!.items).toHaveLength(3);
    site.back("1d");
    expect(await site.offshoot.expiryPass()).toEqual({ items: [], brake: null });
  });

  test("lets a weekend's backlog go", async (context) => {
    const site = await openSite(context, { brake: { atLeast: "3" } });
    site.back("3d");
    await Promise.all(["1d", "36h", "2d", "60h"].map((ttl) => site.launch(ttl)));
    site.forward("3d");
    expect((await site.offshoot.expiryPass()).brake).toBeNull();
    expect(await site.present()).toEqual([]);
  });
});
