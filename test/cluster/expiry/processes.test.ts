import { expect, test } from "vitest";
import { user } from "@/test/cluster/cli/harness";
import { eventually } from "@/test/support/kubectl";
import { startServer } from "@/test/support/server";
import { openSite, openWebhook } from "./site";

test("servers that start later enforce expiry between them, and account for it", async (context) => {
  const webhook = await openWebhook(context);
  const site = await openSite(context, { webhookEnv: webhook.variable });
  site.back("50h");
  const [expired, ending, held] = await Promise.all([site.launch("1d"), site.launch("3d"), site.launch("1d")]);
  site.forward("50h");
  await site.offshoot.hold(held.name, { reason: "=1+1" });
  const start = () => startServer({ config: site.config, env: { OFFSHOOT_NAMESPACE: site.control } });
  const servers = await Promise.all([start(), start()]);
  context.onTestFinished(async () => void (await Promise.all(servers.map((server) => server.stop()))));
  const [{ api, origin, token }] = servers;

  await eventually(async () => expect(await site.present()).toEqual([ending.name, held.name].sort()));
  expect((await api("POST", `/environments/${held.name}/release`)).status).toBe(200);
  const teardowns = async () => (await (await api("GET", "/activity?action=teardown")).json()).items;
  await eventually(async () =>
    expect(await teardowns()).toMatchObject(
      [held, expired].map(({ name }) => ({
        environment: name,
        actor: "offshoot",
        reason: "Expired",
        outcome: "deleted",
      })),
    ),
  );
  expect(webhook.messages.filter(({ text }) => text.includes(ending.name))).toHaveLength(1);

  const csv = await api("GET", "/activity.csv?action=hold");
  expect(csv.headers.get("content-type")).toBe("text/csv; charset=utf-8");
  expect((await csv.text()).split("\r\n")).toEqual([expect.any(String), expect.stringContaining(",'=1+1,done,"), ""]);

  expect((await fetch(`${origin}/metrics`)).status).toBe(401);
  const metrics = await (await fetch(`${origin}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
  expect(metrics).toContain('offshoot_environments{project="",status="ready"} 1\n');
  expect(metrics).toContain('offshoot_actions_total{project="",action="release",outcome="done"} 1\n');
  expect(metrics).not.toContain(held.name);

  const lines = servers.flatMap(({ output }) => output.stderr.trim().split("\n")).map((line) => JSON.parse(line));
  expect(lines.filter(({ action, outcome }) => action === "teardown" && outcome === "running")).toHaveLength(2);
  expect(lines.filter(({ level }) => level !== "info")).toEqual([]);
});

test("with no server, the command line holds, extends, cleans up and keeps its own activity", async (context) => {
  const site = await openSite(context, { brake: { atLeast: "2" } });
  const { env, run, json } = user(context);
  env.OFFSHOOT_NAMESPACE = site.control;
  site.back("2h");
  const apps = await Promise.all([site.launch("1h"), site.launch("1h"), site.launch("1h")]);
  const [kept, ...gone] = apps.map(({ name }) => name) as [string, ...string[]];
  const cleanup = ["cleanup", "--config", site.config];

  expect((await run(0, ["hold", kept, "--reason", "Testing", "--for", "4h"])).stdout).toContain("ends in 4 hours");
  const [, digest] = /--approve (\w+)/.exec((await run(2, [...cleanup, "--dry-run"])).stdout)!;
  expect(await site.present()).toHaveLength(3);
  const { items } = await json(0, [...cleanup, "--approve", digest!]);
  expect(items).toMatchObject(gone.sort().map((name) => ({ name, outcome: "done" })));
  expect(await site.present()).toEqual([kept]);

  expect((await run(0, ["extend", kept, "2d"])).stdout).toContain("expires in 2 days");
  expect(await json(0, ["release", kept])).toMatchObject({ hold: null });
  const { stdout } = await run(0, ["activity", kept, "--csv"]);
  expect(stdout.split("\r\n").map((row) => row.split(",")[3])).toEqual([
    "action",
    "release",
    "extend",
    "hold",
    "deploy",
    undefined,
  ]);
});
