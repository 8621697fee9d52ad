import { expect, test } from "vitest";
import type { ActivityEntry } from "@/lib/model/activity";
import { ActivityLog } from "@/lib/store/activity";
import { eventually, kubectl } from "@/test/support/kubectl";
import { configMap } from "@/test/support/objects";
import { openSite } from "./site";

const entry = (id: string, second: number): ActivityEntry => ({
  id,
  time: new Date(second * 1000).toISOString(),
  actor: "tester",
  action: "hold",
  outcome: "done",
  environment: "shop",
  project: null,
  branch: null,
});

test("who did what stays after the environment is gone, and can be filtered and paged", async (context) => {
  const site = await openSite(context);
  const app = await site.launch("1d", [], "fix/login");
  await site.launch(undefined);
  site.forward("2d");
  const qa = site.as("qa");
  await qa.hold(app.name, { reason: "Testing checkout" });
  await qa.activity({});
  await site.offshoot.run({ type: "teardown", name: app.name, request: { reason: "Merged" } }, { wait: "ready" });
  await kubectl(["delete", "configmap", `offshoot-env-${app.name}`, "-n", site.control]);

  const { items, actors } = await site.offshoot.activity({ environment: app.name });
  expect(items).toMatchObject([
    { actor: "tester", action: "teardown", reason: "Merged", outcome: "deleted", branch: "fix/login" },
    { actor: "qa", action: "hold", reason: "Testing checkout", outcome: "done" },
    { actor: "tester", action: "deploy", outcome: "ready" },
  ]);
  expect(actors).toEqual(["qa", "tester"]);
  const actions = async (query: object) => (await site.offshoot.activity(query)).items.map(({ action }) => action);
  expect(await actions({ q: "CHECKOUT login" })).toEqual(["hold"]);
  expect(await actions({ since: "1d", actor: "tester" })).toEqual(["teardown"]);
  expect(await actions({ until: "1d" })).toEqual(["deploy", "deploy"]);
  await expect(actions({ since: "Tuesday" })).rejects.toMatchObject({ code: "bad-time" });
  const { next } = await site.offshoot.activity({ limit: 3 });
  expect(await site.offshoot.activity({ limit: 3, cursor: next! })).toMatchObject({ items: [items[2]], next: null });
});

test("writers at the same time lose nothing, and only the oldest is dropped", async (context) => {
  const {
    namespace,
    context: { cluster },
  } = await openSite(context);
  const ids = async () => (await new ActivityLog(cluster, namespace).read(cluster)).map(({ id }) => Number(id));
  async function write(log: ActivityLog, numbers: number[]) {
    for (const number of numbers) {
      log.add(entry(String(number), number));
      await log.flush();
    }
  }
  const range = (from: number, length: number) => Array.from({ length }, (_, index) => from + index);
  const roomy = () => new ActivityLog(cluster, namespace, { lines: 5, archives: 100 });
  await Promise.all([0, 20, 40, 60].map((from) => write(roomy(), range(from, 20))));
  expect(await ids()).toEqual(range(0, 80).reverse());

  await write(new ActivityLog(cluster, namespace, { lines: 5, archives: 2 }), range(80, 20));
  const kept = await ids();
  expect(kept.length).toBeLessThan(15);
  expect(kept.slice(0, 10)).toEqual(range(90, 10).reverse());
  expect((await kubectl(["get", "configmaps", "-n", namespace, "-o", "name"])).match(/activity/g)).toHaveLength(3);
});

test("a deploy succeeds while activity cannot be written, and its entry follows later", async (context) => {
  const site = await openSite(context);
  const app = await site.launch(undefined);
  const { activity } = site.context.store;
  await activity.flush();
  const failures: unknown[] = [];
  activity.listen({ failed: (error) => failures.push(error) });
  await kubectl(["patch", "configmap", "offshoot-activity", "-n", site.control, "-p", '{"immutable":true}']);
  await app.deploy([configMap(app.name, { key: "other" })]);
  await eventually(() => expect(failures).not.toEqual([]));

  await kubectl(["delete", "configmap", "offshoot-activity", "-n", site.control]);
  await eventually(async () =>
    expect((await site.offshoot.activity({})).items).toMatchObject([{ detail: "Revision 2", outcome: "ready" }]),
  );
});
