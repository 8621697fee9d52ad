import { readFileSync, writeFileSync } from "node:fs";
import { describe, it } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import { reviewed } from "@/test/cluster/cleanup/site";
import { deploy, site } from "@/test/cluster/faults/site";
import { eventually, uniqueName } from "@/test/support/kubectl";
import { configMap, deployment } from "@/test/support/objects";

describe.concurrent("a server", () => {
  it("follows a bulk redeploy to its outcome, takes a double click as one, and relabels on a reload", async (test) => {
    const at = await site(test);
    const { client, origin, token } = await at.server();
    const name = uniqueName();
    await client.run(deploy(name, [deployment(name)]), { wait: "ready" });
    await client.startBulk(await reviewed(client, "redeploy", [name]));
    await eventually(async () =>
      test.expect((await client.activity({ action: "redeploy" })).items).toMatchObject([{ outcome: "ready" }]),
    );

    const page = httpOffshoot({ baseUrl: origin, token, doubleClickMilliseconds: 500 });
    const [one, other] = await Promise.all([1, 2].map(() => page.start({ type: "redeploy", name })));
    test.expect(other!.id).toBe(one!.id);

    writeFileSync(at.config, readFileSync(at.config, "utf8").replace("shared: {", "shared: {labels: {team: web}, "));
    await eventually(async () => test.expect((await client.status(name)).labels).toEqual({ team: "web" }));
  });

  it("hands a sleep and the rest of a bulk action over on SIGTERM", async (test) => {
    const at = await site(test);
    const engine = await at.engine();
    const names = Array.from({ length: 5 }, () => uniqueName());
    await Promise.all(names.map((name) => engine.run(deploy(name, [deployment(name)]), { wait: "applied" })));
    const stuck = new Set<string>();
    const proxy = await at.proxy((exchange) =>
      exchange.isWrite && exchange.path.includes("/deployments/") ? stuck.add(exchange.path) : exchange.pass(),
    );
    const first = await at.server(proxy.kubeconfig);
    const { id } = await first.client.startBulk(await reviewed(first.client, "sleep", names));
    await eventually(() => test.expect(stuck.size).toBe(4));
    test.expect(await first.stop("SIGTERM")).toBe(0);
    test.expect((await at.stored()).leases).toEqual([]);

    const { client } = await at.server();
    await eventually(async () => {
      const { items } = await client.activity({ action: "sleep" });
      test.expect(items.map(({ outcome }) => outcome)).toEqual(Array(5).fill("sleeping"));
      test.expect((await client.bulkAction(id)).counts).toMatchObject({ done: 5 });
    });
  });

  it("that takes up a killed server's bulk extension extends each environment once", async (test) => {
    const at = await site(test);
    const engine = await at.engine();
    const name = uniqueName();
    await engine.run(deploy(name, [configMap(name)]), { wait: "applied" });
    const before = Date.now() + 864e5;
    await engine.store.update(name, (record) => ({ ...record, ttl: "1d", expiresAt: new Date(before).toISOString() }));
    const added = async () => Date.parse((await engine.store.read(name))!.expiresAt!) - before;
    // The action is stored, and none of its results is.
    const proxy = await at.proxy(
      (exchange) => (exchange.isWrite && exchange.path.includes("/configmaps/offshoot-bulk")) || exchange.pass(),
    );
    const first = await at.server(proxy.kubeconfig);
    const { id } = await first.client.startBulk({ ...(await reviewed(first.client, "extend", [name])), by: "1h" });
    await eventually(async () => test.expect(await added()).toBe(36e5));
    await first.stop("SIGKILL");
    test.expect((await engine.bulkAction(id)).counts.done).toBe(0);

    const { client } = await at.server();
    await eventually(async () => test.expect((await client.bulkAction(id)).counts).toMatchObject({ done: 1 }));
    test.expect(await added()).toBe(36e5);
  });

  it("closes a sleep that a command line began and did not finish, and does not carry it on", async (test) => {
    const at = await site(test);
    const name = uniqueName();
    const engine = await at.engine();
    await engine.run(deploy(name, [configMap(name), deployment(name)]), { wait: "applied" });
    // This is what a command line leaves that is killed just after it has stored its intent.
    await engine.store.update(name, (record) => {
      const sleep = { ...record.operations[0]!, id: `${name}.0`, type: "sleep", outcome: "running" } as const;
      const operations = [{ ...sleep, revision: undefined }, ...record.operations];
      return { ...record, intent: "sleeping", operations };
    });
    const { client } = await at.server();
    await eventually(async () => {
      const { items } = await client.activity({ action: "sleep" });
      test.expect(items).toMatchObject([{ outcome: "failed" }]);
    });
    test.expect(await client.status(name)).toMatchObject({ status: "failed", problems: [{ code: "interrupted" }] });
    const ref = { apiVersion: "apps/v1", kind: "Deployment", namespace: at.shared, name };
    test.expect((await client.object(name, ref)).yaml).not.toContain("offshoot.dev/asleep");
  });
});
