import { describe, test } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import { user } from "@/test/cluster/cli/harness";
import { eventually, kubectl } from "@/test/support/kubectl";
import { configMap, deployment } from "@/test/support/objects";
import { startServer } from "@/test/support/server";
import { ended, marked, openSite, reviewed, statesOf } from "./site";

const everyApp = (namespace: string) => [{ namespace, groupBy: "app" }];
const reviews = (namespace: string) => [{ namespace, groupBy: "app", match: "review-*" }];

describe.concurrent("a bulk action", () => {
  test("takes exactly what was reviewed, skips what was deployed or held since, and goes on past a failure", async (context) => {
    const { expect } = context;
    const site = await openSite(context, reviews);
    const group = (app: string, metadata = {}) => marked(configMap(app), { app }, metadata);
    await site.plant(
      group("review-stuck", { finalizers: ["example.com/backup"] }),
      group("review-old"),
      group("review-busy"),
    );
    const [plain, deployed, held, gone] = await Promise.all([
      site.launch(),
      site.launch(),
      site.launch(),
      site.launch(),
    ]);
    const [stuck, old, busy] = ["stuck", "old", "busy"].map((end) => `review-${end}.${site.namespace}`) as [
      string,
      string,
      string,
    ];
    const request = await reviewed(site.offshoot, "teardown", [
      stuck,
      old,
      busy,
      plain.name,
      deployed.name,
      held.name,
      gone.name,
      "misspelt",
    ]);

    await deployed.deploy([configMap(deployed.name, { key: "newer" })]);
    await site.offshoot.hold(held.name, { reason: "Testing" });
    await gone.teardown();
    await site.plant(marked(configMap("review-busy-2"), { app: "review-busy" }), group("review-new"));
    const action = await ended(site.offshoot, await site.offshoot.startBulk({ ...request, timeout: "5s" }));
    expect(statesOf(action)).toEqual({
      [stuck]: "failed",
      [old]: "done",
      [busy]: "skipped",
      [plain.name]: "done",
      [deployed.name]: "skipped",
      [held.name]: "skipped",
      [gone.name]: "done",
    });
    expect(action.items[0]?.detail).toContain("example.com/backup");
    await site.kubectl("patch", "configmap/review-stuck", "--type=merge", "-p", '{"metadata":{"finalizers":null}}');
    expect(await site.present("configmaps")).toEqual(
      ["review-busy", "review-busy-2", "review-new", deployed.name, held.name]
        .map((name) => `configmap/${name}`)
        .sort(),
    );
  });

  test("is finished by the next server when its own is killed", async (context) => {
    const { expect, onTestFinished } = context;
    const site = await openSite(context, reviews);
    const apps = await Promise.all(Array.from({ length: 6 }, () => site.launch()));
    await site.plant(marked(configMap("review-a"), { app: "review-a" }));
    const start = async () => {
      const server = await startServer({ config: site.config, env: { OFFSHOOT_NAMESPACE: site.control } });
      onTestFinished(async () => void (await server.stop()));
      return { ...server, offshoot: httpOffshoot({ baseUrl: server.origin, token: server.token }) };
    };
    const first = await start();
    await eventually(async () => expect((await first.offshoot.list({})).total).toBe(7));
    const request = await reviewed(first.offshoot, "teardown", [
      ...apps.map(({ name }) => name),
      `review-a.${site.namespace}`,
    ]);
    // While their Leases are taken it cannot finish.
    const locks = await Promise.all(apps.map(({ name }) => site.context.store.lock(name, "tester", () => undefined)));
    const started = await first.offshoot.startBulk(request);
    await first.stop("SIGKILL");
    await Promise.all(locks.map((lock) => lock.release()));
    expect(await site.present("configmaps")).toHaveLength(7);

    const { offshoot } = await start();
    expect(await ended(offshoot, started)).toMatchObject({ actor: "admin", counts: { done: 7 } });
    expect(await site.present("configmaps")).toEqual([]);
    await eventually(async () => expect((await offshoot.list({})).total).toBe(0));
  });

  test("skips the rest when it is stopped", async (context) => {
    const { expect } = context;
    const site = await openSite(context);
    const apps = await Promise.all(Array.from({ length: 5 }, () => site.launch()));
    const request = await reviewed(
      site.offshoot,
      "teardown",
      apps.map(({ name }) => name),
    );
    const locks = await Promise.all(apps.map(({ name }) => site.context.store.lock(name, "tester", () => undefined)));
    const { id } = await site.offshoot.startBulk(request);
    await eventually(async () => expect((await site.offshoot.bulkAction(id)).counts.working).toBe(4));
    const stopped = await site.offshoot.stopBulk(id);
    await Promise.all(locks.map((lock) => lock.release()));
    expect((await ended(site.offshoot, stopped)).counts).toMatchObject({ done: 4, skipped: 1 });
    expect(await site.present("configmaps")).toEqual([`configmap/${apps[4]!.name}`]);
  });

  test("takes a selector and an age on the command line, and passes over what could be shared", async (context) => {
    const { expect } = context;
    const site = await openSite(context, everyApp);
    const cli = user(context);
    cli.env.OFFSHOOT_NAMESPACE = site.control;
    const labels = { team: "checkout" };
    const recent = await site.launch([deployment("web")], { labels });
    await site.plant(marked(configMap("postgres"), { app: "postgres", ...labels }));
    const past = { ...site.context, clock: { now: () => Date.now() - 20 * 864e5 } };
    const [old, other] = [await site.launch([], { labels }, past), await site.launch([], {}, past)];
    const [postgres, config] = [`postgres.${site.namespace}`, ["--config", site.config]];

    const selection = ["teardown", "-l", "team=checkout", ...config];
    expect((await cli.run(2, selection)).stderr).toContain("Add --yes");
    expect((await cli.run(2, [...selection, old.name, "--yes"])).stderr).toContain("Either name");
    const { stdout } = await cli.run(0, [...selection, "--dry-run"]);
    expect(stdout).toMatch(new RegExp(`${old.name}[^]*${recent.name}[^]*Left alone\n +${postgres} .*no \`match\``));
    expect((await cli.run(0, ["stale"])).stdout).toMatch(new RegExp(`${old.name} .*Not deployed for 20 days`));

    const result = await cli.json(0, [...selection, "--older-than", "14d", "--yes"]);
    expect(statesOf(result)).toEqual({ [old.name]: "done" });
    const slept = await cli.json(0, ["sleep", "-l", "team=checkout", "--yes", ...config]);
    expect(statesOf(slept)).toEqual({ [recent.name]: "done", [postgres]: "skipped" });
    expect((await recent.get("deployment/web")).spec.replicas).toBe(0);
    expect(await site.present("configmaps")).toEqual(
      ["postgres", recent.name, other.name].map((name) => `configmap/${name}`).sort(),
    );
    expect(await kubectl(["get", "leases", "-n", site.control, "-o", "name"])).toBe("");

    expect((await cli.run(0, ["list", ...config])).stdout).toMatch(new RegExp(`${postgres} .*unmanaged`));
    expect((await cli.run(2, ["teardown", "postgres", "--yes", ...config])).stderr).toContain(`full name: ${postgres}`);
    expect(await cli.json(0, ["teardown", postgres, "--yes", ...config])).toMatchObject({
      status: "deleted",
      warnings: [{ code: "could-be-shared" }],
    });
    expect(await site.present("configmaps")).toHaveLength(2);
  });
});
