import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { begin, run } from "@/lib/operations/begin";
import { cancelOperation } from "@/lib/operations/runner/cancel";
import { status } from "@/lib/queries/status";
import type { DeployOptions } from "@/lib/model/request";
import { confined } from "@/test/cluster/confinement/served";
import { deploy, site } from "@/test/cluster/faults/site";
import { scenario, testContext } from "@/test/support/environment";
import { eventually, kubectl } from "@/test/support/kubectl";
import { claim, configMap } from "@/test/support/objects";
import { hasRegistry } from "@/test/support/registry";
import { again, imageOf, untilWaiting, useRegistry, web } from "./shop";

const shop = useRegistry("basic");
const at = (commit: string) => ({ branch: "main", commit });
const colleague = () => ({ ...testContext(), actor: { name: "colleague" } });

describe.skipIf(!hasRegistry).concurrent("a deploy that waits at the registry", () => {
  scenario("changes nothing until the image is pushed, and is then ready", async ({ app, expect }) => {
    const { login, tagged, push } = shop(app);
    await push("a");
    await app.deploy([login, web(tagged("a")), configMap("old")], {}, at("a"));
    const objects = [login, web(tagged("b")), configMap("new")];
    const plan = await app.plan(objects, { waitForImage: "15m" }, at("b"));
    expect(plan.summary[0]).toBe(`Changes nothing until ${tagged("b")} is pushed.`);
    const started = await untilWaiting(app, objects, { ...at("b"), digest: plan.digest });
    expect(await status(app.context, app.name)).toMatchObject({
      status: "waiting",
      problems: [{ code: "waiting-for-image", object: "Deployment/web", file: "app.yaml" }],
    });
    expect([await imageOf(app), await app.get("configmap/new")]).toEqual([tagged("a"), undefined]);
    const pushedAt = new Date().toISOString();
    await push("b");
    expect(await started.until("ready")).toMatchObject({ status: "ready", revision: 2 });
    expect([await imageOf(app), await app.get("configmap/old")]).toEqual([tagged("b"), undefined]);
    expect((await app.record()).rollout.startedAt > pushedAt).toBe(true);
  });

  scenario("for a moving tag stores the digest that came, so the next deploy is idle", async ({ app, expect }) => {
    const { login, tagged, push } = shop(app);
    const objects = [login, web(tagged("main"))];
    const started = await untilWaiting(app, objects, at("a"));
    const one = await push("main");
    expect((await started.until("applied")).problems).toEqual([]);
    expect(await imageOf(app)).toBe(one);
    expect(await app.deploy(objects, { waitForImage: "15m" }, at("a"))).toMatchObject({ summary: [], revision: 1 });
  });

  scenario("fails at its time, is cancelled, and gives way", async ({ app, expect }) => {
    const { login, tagged, push } = shop(app);
    await push("a");
    await app.deploy([login, web(tagged("a"))], {}, at("a"));
    const objects = [login, web(tagged("b"))];
    expect((await app.attempt(objects, { waitForImage: "1s" }, at("b"))).problems).toMatchObject([
      { code: "image-not-found", object: "Deployment/web" },
    ]);
    await untilWaiting(app, objects, at("b"));
    expect(await cancelOperation(colleague(), app.name)).toMatchObject({ problems: [{ code: "cancelled" }] });
    const first = await untilWaiting(app, objects, at("b"));
    const second = await untilWaiting(app, [login, web(tagged("c"))], at("c"));
    expect((await first.until("ready")).operation.outcome).toBe("superseded");
    expect(await imageOf(app)).toBe(tagged("a"));
    expect((await run(colleague(), { type: "teardown", name: app.name }, "applied")).problems).toEqual([]);
    expect((await second.until("ready")).operation.outcome).toBe("superseded");
  });

  scenario("takes over nothing that appeared meanwhile", async ({ app, expect }) => {
    const { login, tagged, push } = shop(await app.share());
    const objects = [login, web(tagged("a")), configMap("flags")];
    const started = await untilWaiting(app, objects, at("a"), { adopt: true });
    await app.plant(configMap("flags", { key: "theirs" }));
    await push("a");
    expect((await started.until("applied")).problems).toMatchObject([{ code: "consent-needed" }]);
    expect([(await app.get("configmap/flags")).data.key, await app.get("deployment/web")]).toEqual([
      "theirs",
      undefined,
    ]);
    await kubectl(["delete", "namespace", app.namespace, "--wait=false"]);
  });

  scenario("resets only once the image is there", async ({ app, expect }) => {
    const { login, tagged, push } = shop(app);
    await app.deploy([login, claim("data")], {}, at("a"));
    const uid = async () => (await app.get("pvc/data")).metadata.uid;
    const before = await uid();
    const started = await untilWaiting(app, [login, claim("data"), web(tagged("b"))], at("b"), { reset: true });
    expect(await uid()).toBe(before);
    await push("b");
    expect((await started.until("applied")).problems).toEqual([]);
    expect(await uid()).not.toBe(before);
  });

  confined("for a new commit waits until the branch's tag moves, or it is told not to", async ({ app, expect }) => {
    const { login, tagged, push, registry } = shop(app);
    await app.configure({ waitForImage: "15m", allow: { addresses: [`oci://${registry.host}`] } });
    writeFileSync(join(app.source, "app.json"), JSON.stringify(web(tagged("main"))));
    writeFileSync(join(app.source, "login.json"), JSON.stringify(login));
    const author = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"];
    const git = (...args: string[]) => execFileSync("git", [...author, ...args], { cwd: app.source });
    git("init", "-qb", "main");
    git("add", ".");
    await app.configure({ source: { git: app.source } });
    const pushCommit = async (options?: DeployOptions) => {
      git("commit", "--allow-empty", "-qm", "Next");
      return begin(app.context, {
        type: "deploy",
        request: { name: app.name, project: "shop", branch: "main", options },
      });
    };
    const one = await push("main");
    await (await pushCommit()).until("applied");

    await (
      await pushCommit()
    ).waiting;
    const later = await pushCommit();
    await later.waiting;
    expect(await imageOf(app)).toBe(one);
    const two = await push("main");
    expect((await later.until("applied")).problems).toEqual([]);
    expect(await imageOf(app)).toBe(two);
    // The revision before gave way while it waited, so it ran the first image.
    expect((await app.plan([], {}, { files: undefined, rollback: true })).changes[0]?.fields).toMatchObject([
      { after: one },
    ]);

    await (
      await pushCommit()
    ).waiting;
    expect(await again(app, { options: { redeploy: true } })).toMatchObject({ summary: [], problems: [] });
    expect((await (await pushCommit({ waitForImage: "1s" })).until("ready")).status).toBe("ready");
    expect(await imageOf(app)).toBe(two);
  });

  test("is taken up by the next server", async (context) => {
    const { cli, config, server, shared } = await site(context);
    const { login, tagged, push, registry } = shop(cli);
    const project = { source: { directory: "." }, namespace: shared, allow: { addresses: [`oci://${registry.host}`] } };
    writeFileSync(config, JSON.stringify({ projects: { shared: project } }));
    const moving = web(tagged("edge"));
    moving.spec.template.spec.containers[0].imagePullPolicy = "Always";
    const [first, second] = await Promise.all([server(), server()]);
    await first.client.start(deploy(cli.name, [login, moving], { waitForImage: "15m" }));
    const state = async () => (await second.api("GET", `/environments/${cli.name}`)).json();
    await eventually(async () => context.expect(await state()).toMatchObject({ status: "waiting" }));
    await first.stop();
    const resumed = { operations: [{ resumed: 1 }] };
    await eventually(async () => context.expect(await state()).toMatchObject({ status: "waiting", ...resumed }));
    const images = [await push("edge")];
    const ready = { status: "ready", workloads: [{ images }], ...resumed };
    await eventually(async () => context.expect(await state()).toMatchObject(ready));
  });
});
