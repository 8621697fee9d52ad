import { describe, it } from "vitest";
import type { Command } from "@/lib/model/request";
import { installation } from "@/test/cluster/live/setup";
import type { Exchange } from "@/test/support/fault-proxy";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { annotated, configMap, deployment, job, service, statefulSet } from "@/test/support/objects";
import { deploy, site } from "./site";

const applies = (exchange: Exchange, name: string) =>
  exchange.isWrite && exchange.method === "PATCH" && exchange.path.endsWith(name);
const namesOf = (live: any[]) => live.map(({ metadata }) => metadata.name).sort();

describe.concurrent("an API server", () => {
  it("that drops the connection after each write has taken effect fails nothing, and counts nothing twice", async (test) => {
    const at = await site(test);
    const seen = new Set<string>();
    const proxy = await at.proxy(async (exchange) => {
      const key = exchange.method + exchange.path + exchange.body;
      if (exchange.method === "GET" || (!exchange.isWrite && !exchange.path.includes("/leases")) || seen.has(key))
        return exchange.pass();
      seen.add(key);
      await exchange.swallow();
      exchange.reset();
    });
    const engine = await at.engine(proxy.kubeconfig);
    const name = uniqueName();
    const here = (...args: string[]) => kubectl(["-n", at.shared, ...args]);
    for (const theirs of ["adopted", "patched"]) await here("create", "configmap", theirs, "--from-literal=key=theirs");
    const patch = annotated(configMap("patched"), { "offshoot.dev/mode": "patch" });
    const hook = annotated(job("migrate"), { "helm.sh/hook": "pre-upgrade" });
    const retention = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
    const first = [service("web"), deployment("web"), statefulSet("db", "1Gi", retention), configMap("adopted"), patch];
    const second = [service("web", { clusterIP: "None" }), deployment("web"), configMap("adopted"), patch, hook];
    const commands: Command[] = [
      deploy(name, first, { adopt: true }),
      deploy(name, second, { replace: true, resetDrift: true }),
      { type: "sleep", name },
      { type: "wake", name },
    ];
    for (const command of commands) {
      test.expect((await engine.run(command, { wait: "applied" })).problems).toEqual([]);
      if (command === commands[0]) await here("set", "env", "deployment/web", "BY=hand");
    }
    const { operations, revision } = (await at.stored()).record(name);
    test
      .expect([revision, operations.map(({ type, outcome }: any) => `${type} ${outcome}`)])
      .toEqual([2, ["wake applied", "sleep sleeping", "deploy applied", "deploy applied"]]);

    test
      .expect(await engine.run({ type: "teardown", name }, { wait: "ready" }))
      .toMatchObject({ status: "deleted", problems: [] });
    test.expect([await at.live(), (await at.stored()).leases]).toEqual([[], []]);
    test.expect(await here("get", "configmap/patched", "-o", "jsonpath={.data.key}")).toBe("theirs");
    await engine.store.activity.flush();
    test.expect((await engine.activity({})).items).toHaveLength(5);
  });

  it("whose quota is contended gets each write again, and that is not taken for somebody else's object", async (test) => {
    const at = await site(test);
    const seen = new Set<string>();
    const proxy = await at.proxy((exchange) => {
      const key = exchange.path + exchange.body;
      const loses = (exchange.isWrite && !seen.has(key)) || applies(exchange, "unlucky");
      seen.add(key);
      return loses ? exchange.loseQuotaRace("gke-resource-quotas") : exchange.pass();
    });
    const engine = await at.engine(proxy.kubeconfig);
    const launch = (object: object) => engine.run(deploy(uniqueName(), [object]), { wait: "applied" });
    const [lucky, unlucky] = await Promise.all([launch(configMap("settings")), launch(configMap("unlucky"))]);
    test.expect([lucky.problems, namesOf(await at.live())]).toEqual([[], ["settings"]]);
    test
      .expect(unlucky.problems)
      .toMatchObject([{ code: "cluster-error", message: test.expect.stringContaining("gke-resource-quotas") }]);
  });

  it("that answers 429 is left alone for as long as it asks", async (test) => {
    const at = await site(test);
    const times: number[] = [];
    const proxy = await at.proxy((exchange) =>
      applies(exchange, "busy") && times.push(performance.now()) <= 5
        ? exchange.refuse(429, { "retry-after": "1" })
        : exchange.pass(),
    );
    const engine = await at.engine(proxy.kubeconfig);
    test.expect((await engine.run(deploy(uniqueName(), [configMap("busy")]), { wait: "ready" })).status).toBe("ready");
    // A busy machine can only make a pause longer.
    test.expect(times.slice(1).map((time, index) => time - times[index]! > 900)).toEqual(Array(5).fill(true));
  });

  it.for([
    ["keeps answering 500", 4, "cluster-error", (exchange: Exchange) => exchange.refuse(500)],
    ["keeps answering 429", 8, "cluster-error", (exchange: Exchange) => exchange.refuse(429, { "retry-after": "1" })],
    ["keeps resetting the connection", 4, "cluster-unreachable", (exchange: Exchange) => exchange.reset()],
    ["hangs altogether", 1, "lease-lost", undefined],
  ] as const)(
    "that %s is given up on, nothing is pruned, and the next deploy finishes",
    async ([, most, code, fail], test) => {
      const at = await site(test);
      let tries = 0;
      const proxy = await at.proxy((exchange) => {
        if (applies(exchange, "new")) return (tries++, fail?.(exchange));
        return tries > 0 && !fail ? undefined : exchange.pass();
      });
      const [engine, direct] = [await at.engine(proxy.kubeconfig), await at.engine()];
      const name = uniqueName();
      await direct.run(deploy(name, [configMap("old")]), { wait: "applied" });
      const next = deploy(name, [configMap("new")]);
      const failed = await engine.run(next, { wait: "ready" });
      test.expect([failed.status, failed.problems[0]?.code, tries]).toEqual(["failed", code, most]);
      test.expect(namesOf(await at.live())).toEqual(["old"]);
      test.expect((await direct.run(next, { wait: "ready" })).status).toBe("ready");
      test.expect(namesOf(await at.live())).toEqual(["new"]);
    },
  );

  it("that expires every watch leaves the index equal to the cluster", async (test) => {
    const { start, control } = installation(test);
    let expiring = false;
    const proxy = await (
      await site(test)
    ).proxy((exchange) => {
      if (!expiring) return exchange.pass();
      return exchange.isWatch ? exchange.expire() : exchange.refuse(500);
    });
    const [server, cli] = [await start({ server: true, kubeconfig: proxy.kubeconfig }), await start()];
    const [gone, broken, added] = [uniqueName("a"), uniqueName("b"), uniqueName("c")];
    await Promise.all([gone, broken].map((name) => cli.deploy(name, [deployment("web")])));
    const rows = async () => (await server.list({ sort: "name" })).items.map(({ name, status }) => [name, status]);
    await eventually(async () =>
      test.expect(await rows()).toEqual([
        [gone, "ready"],
        [broken, "ready"],
      ]),
    );

    expiring = true;
    proxy.resetAll();
    await eventually(() => test.expect(server.index.error).toBeDefined());
    await kubectl(["-n", control, "delete", "configmap", `offshoot-env-${gone}`]);
    await kubectl(["-n", broken, "delete", "deployment", "web"]);
    await cli.deploy(added, [deployment("web")]);
    expiring = false;
    await eventually(async () =>
      test.expect(await rows()).toEqual([
        [broken, "failed"],
        [added, "ready"],
      ]),
    );
  });
});
