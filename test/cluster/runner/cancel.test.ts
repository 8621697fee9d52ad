import { describe, expect, test } from "vitest";
import { begin, run } from "@/lib/operations/begin";
import { cancelOperation } from "@/lib/operations/runner/cancel";
import { status } from "@/lib/queries/status";
import { job, marked, server, settings } from "@/test/cluster/charts/hook-objects";
import { scenario, testContext, type TestEnvironment } from "@/test/support/environment";
import { eventually } from "@/test/support/kubectl";

const waits = { waitForImage: "15m" };
const missing = { image: "missing/api:1" };
const migrate = (container = {}, script = {}) => job("migrate", marked("pre-install,pre-upgrade"), script, container);
const colleague = () => ({ ...testContext(), actor: { name: "colleague" } });

async function untilWaiting(app: TestEnvironment, objects: object[]) {
  const started = await begin(app.context, { type: "deploy", request: app.request(objects, waits) });
  await started.waiting;
  return started;
}

describe.concurrent("an operation", () => {
  scenario("is cancelled from another process, prunes nothing, and lets the next one go", async ({ app, expect }) => {
    await app.deploy([settings("old")]);
    const request = app.request([migrate({}, { seconds: "600" }), settings("new")]);
    const started = await begin(app.context, { type: "deploy", request });
    await eventually(async () => expect(await app.get("job/migrate")).toBeDefined());

    const cancelled = { outcome: "failed", problems: [{ code: "cancelled" }] };
    expect(await cancelOperation(colleague(), app.name)).toMatchObject(cancelled);
    expect(await started.until("ready")).toMatchObject({ status: "failed", operation: cancelled });
    expect(await status(app.context, app.name)).toMatchObject({
      status: "failed",
      cause: "The deploy by tester was cancelled by colleague.",
    });
    expect((await app.record()).outcomes[2]).toBe("failed");
    expect([await app.get("configmap/old"), await app.get("configmap/new")]).toEqual([expect.anything(), undefined]);
    await expect(cancelOperation(colleague(), app.name)).rejects.toMatchObject({ code: "nothing-to-cancel" });
    expect((await app.deploy([migrate(), settings("new")], {}, {}, "ready")).status).toBe("ready");
  });

  scenario("is cancelled while its rollout is followed", async ({ app, expect }) => {
    const request = app.request([server("web", {}, { seconds: "600" })]);
    const started = await begin(app.context, { type: "deploy", request });
    const ended = started.until("ready");
    await started.until("applied");
    await cancelOperation(colleague(), app.name);
    expect(await ended).toMatchObject({ status: "failed", problems: [{ code: "cancelled" }] });
  });

  scenario(
    "whose hook waits for an image says so, and gives way to a deploy that is not refused",
    async ({ app, expect }) => {
      const first = await untilWaiting(app, [migrate(missing), settings("a")]);
      expect(await status(app.context, app.name)).toMatchObject({
        status: "waiting",
        cause: expect.stringContaining(missing.image),
      });
      const fixed = [migrate(), settings("a")];
      expect(await app.refusal(fixed, {}, { digest: "sha256:stale" })).toMatchObject({ code: "stale-plan" });
      expect((await status(app.context, app.name)).status).toBe("waiting");

      expect((await app.deploy(fixed, {}, {}, "ready")).status).toBe("ready");
      expect((await first.until("ready")).operation.outcome).toBe("superseded");
      expect((await app.record()).outcomes).toEqual({ 1: "superseded", 2: "ready" });
    },
  );

  scenario("whose next wave waits for an image gives way to a teardown", async ({ app, expect }) => {
    const later = settings("later", "1", { "argocd.argoproj.io/sync-wave": "1" });
    const first = await untilWaiting(app, [server("web", {}, {}, missing), later]);
    expect((await run(colleague(), { type: "teardown", name: app.name }, "applied")).problems).toEqual([]);
    expect((await first.until("ready")).operation.outcome).toBe("superseded");
  });

  scenario("whose last hooks wait for a workload's image gives way to the next deploy", async ({ app, expect }) => {
    const seed = job("seed", marked("post-install,post-upgrade"));
    const first = await untilWaiting(app, [server("web", {}, {}, missing), seed]);
    expect(await app.get("job/seed")).toBeUndefined();
    expect((await app.deploy([server("web", {}), seed], {}, {}, "ready")).status).toBe("ready");
    expect((await first.until("ready")).operation.outcome).toBe("superseded");
    expect((await app.get("job/seed")).status.succeeded).toBe(1);
  });
});

describe.concurrent("cancelling says why it cannot stop", () => {
  const refusal = (words: string) => ({ code: "nothing-to-cancel", message: expect.stringContaining(words) });

  scenario("a launch that is still queued", async ({ app, expect }) => {
    const lock = await app.context.store.lock(app.name, "tester", () => {});
    const launch = app.deploy([settings("a")]);
    await expect(cancelOperation(colleague(), app.name)).rejects.toMatchObject(refusal("queued or being planned"));
    await lock.release();
    expect((await launch).status).toBe("ready");
  });

  scenario("a teardown that has asked for its deletions", async ({ app, expect }) => {
    await app.deploy([settings("a")]);
    await app.teardown("applied");
    await expect(cancelOperation(colleague(), app.name)).rejects.toMatchObject(refusal("all its deletions"));
  });

  test("an unmanaged teardown", async ({ expect }) => {
    await expect(cancelOperation(colleague(), "review-a.scripts")).rejects.toMatchObject(refusal("is unmanaged"));
  });
});
