import { appendFileSync } from "node:fs";
import { it } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import type { UsageReport } from "@/lib/model/usage";
import { deploy, site } from "@/test/cluster/faults/site";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { object, pod, statefulSet } from "@/test/support/objects";

const hoursOf = ({ days }: UsageReport) => days.reduce((sum, day) => sum + day.measuredHours, 0);
const DAY_AHEAD = "--import=data:text/javascript,Date.now=(now=>()=>now()+864e5)(Date.now)";

it("servers measure each second once, awake and asleep, and the figures outlast them and the environment", async (test) => {
  const { expect } = test;
  const at = await site(test);
  appendFileSync(at.config, "prices: {currency: EUR, coreHour: 1, memoryGiBHour: 0, storageGiBMonth: 10}\n");
  const [engine, name] = [await at.engine(), uniqueName()];
  // Only the pods tell what they request, and only the claims how many of them there are.
  const defaults = object("v1", "LimitRange", "defaults", {
    spec: { limits: [{ type: "Container", defaultRequest: { cpu: "500m" } }] },
  });
  await kubectl(["create", "-n", at.shared, "-f", "-"], JSON.stringify(defaults));
  const db = statefulSet("db", "1Gi", { replicas: 3, podManagementPolicy: "Parallel", template: pod("db") });
  await engine.run(deploy(name, [db]), { wait: "ready" });
  await engine.store.usage.update("2001-01-01", () => ({ until: 1, measured: 1, projects: [] }));
  expect((await at.cli.run(0, ["usage"])).stdout).toContain("Nothing was measured");

  // One server loses the answer to each write, and the other's clock is a day ahead.
  const lost = new Set<string>();
  const proxy = await at.proxy(async (exchange) => {
    if (!exchange.body.includes("offshoot-usage-") || lost.has(exchange.body)) return exchange.pass();
    lost.add(exchange.body);
    await exchange.swallow();
    exchange.reset();
  });
  const began = await engine.store.clusterTime();
  const servers = await Promise.all([at.server(proxy.kubeconfig), at.server(undefined, { NODE_OPTIONS: DAY_AHEAD })]);
  await eventually(async () => {
    expect(lost.size).toBeGreaterThan(0);
    expect(hoursOf(await servers[1].client.usage({})) * 3600).toBeGreaterThan(4);
    expect(await engine.store.usage.read("2001-01-01")).toBeUndefined();
  }, 150_000);
  await Promise.all(servers.map((server) => server.stop("SIGKILL")));
  const awake: UsageReport = await at.cli.json(0, ["usage", "--since", "1d"]);
  expect(Math.round(hoursOf(awake) * 3600)).toBeLessThanOrEqual(((await engine.store.clusterTime()) - began) / 1000);
  expect(awake.groups).toMatchObject([{ name: "shared", coreHours: expect.closeTo(1.5 * hoursOf(awake), 5) }]);
  expect(awake.notMeasuredHours).toBeGreaterThan(23);

  await engine.run({ type: "sleep", name }, { wait: "applied" });
  await eventually(async () => expect(await kubectl(["get", "pods", "-n", at.shared, "-o", "name"])).toBe(""));
  const before = await engine.usage({});
  const server = await at.server();
  const asleep = await eventually(async () => {
    const report = await server.client.usage({});
    expect(report.total.saved.coreHours).toBeGreaterThan(0);
    return report;
  });
  const saving = expect.closeTo(1.5 * (hoursOf(asleep) - hoursOf(before)), 5);
  expect(asleep.total).toMatchObject({
    coreHours: before.total.coreHours,
    storageGiBHours: expect.closeTo(3 * hoursOf(asleep), 5),
    saved: { coreHours: saving, cost: { EUR: saving } },
  });
  const storageOnly = { monthlyCost: { EUR: 30 } };
  expect(await server.client.status(name)).toMatchObject(storageOnly);
  expect(await engine.status(name)).toMatchObject(storageOnly);
  expect((await server.client.queue({ show: "all" })).totals.all).toMatchObject(storageOnly);
  expect((await server.client.reviewBulk({ type: "teardown", names: [name] })).items).toMatchObject([storageOnly]);
  expect((await at.cli.run(0, ["teardown", "--older-than", "1s", "--dry-run"])).stdout).toContain(
    "frees about €30 a month",
  );

  await server.client.run({ type: "teardown", name, request: {} }, { wait: "applied" });
  expect(await (await server.api("GET", "/usage.csv")).text()).toMatch(/\r\n\d{4}-\d\d-\d\d,shared,0\./);
  expect((await at.cli.run(0, ["usage", "--by", "owner"])).stdout).toMatch(/developer .*€[^]*Sleep saved/);
  expect((await server.api("GET", "/usage?by=team")).status).toBe(400);
  const { secret: token } = await server.client.createToken({ name: "other", role: "viewer", projects: ["own"] });
  const stranger = httpOffshoot({ baseUrl: server.origin, token });
  for (const query of [{ by: "owner" }, { project: "shared" }])
    expect(await stranger.usage(query)).toMatchObject({ groups: [], total: { storageGiBHours: 0 } });
}, 300_000);
