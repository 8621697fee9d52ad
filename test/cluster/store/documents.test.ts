import { gunzipSync, gzipSync } from "node:zlib";
import { describe, it } from "vitest";
import { deploy, site } from "@/test/cluster/faults/site";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap, deployment } from "@/test/support/objects";

function objectIn(control: string, object: string) {
  return {
    data: async () => JSON.parse(await kubectl(["-n", control, "get", object, "-o", "json"])).data,
    patch: (data: object) => kubectl(["-n", control, "patch", object, "-p", JSON.stringify({ data })]),
  };
}

describe.concurrent("the store", () => {
  it("keeps what a later version added to a record, at any depth, and shows none of it", async (test) => {
    const at = await site(test);
    const [engine, name] = [await at.engine(), uniqueName()];
    const objects = (key: string) => [configMap("settings", { key }), deployment("web", {}, { replicas: 0 })];
    await engine.run(deploy(name, objects("1")), { wait: "applied" });
    const stored = objectIn(at.control, `configmap/offshoot-env-${name}`);
    const { inventory, ...head } = (await at.stored()).record(name);
    const [first] = head.operations;
    const marked = [head, head.rollout.policy, head.rollout.tracked[0], first, first.steps[0], ...inventory];
    for (const object of marked) object.later = "added";
    await stored.patch({ record: JSON.stringify(head), inventory: JSON.stringify(inventory), later: "added" });

    await engine.run(deploy(name, [configMap("new"), ...objects("2")]), { wait: "applied" });
    await engine.hold(name, { reason: "Mine" });
    const now = (await at.stored()).record(name);
    const later = "added";
    test.expect(now).toMatchObject({ later, revision: 2, rollout: { policy: { later }, tracked: [{ later }] } });
    test.expect(now.operations.map((operation: any) => operation.later)).toEqual([undefined, later]);
    test.expect(now.operations[1].steps[0].later).toBe(later);
    const byName = Object.fromEntries(now.inventory.map((entry: any) => [entry.name, entry.later]));
    test.expect(byName).toStrictEqual({ new: undefined, settings: later, web: later });
    test.expect((await stored.data()).later).toBe(later);
    test.expect(JSON.stringify([await engine.status(name), await engine.history(name)])).not.toContain('"later"');
  });

  it("keeps what a later version added to a revision that is written again", async (test) => {
    const at = await site(test);
    const [{ run, store }, name] = [await at.engine(), uniqueName()];
    await run(deploy(name, [configMap("settings")]), { wait: "applied" });
    const stored = objectIn(at.control, `secret/offshoot-rev-${name}.1.0`);
    const read = async () => JSON.parse(gunzipSync(Buffer.from((await stored.data()).chunk, "base64")).toString());
    const added = { ...(await read()), later: 1, helm: { later: 2 } };
    await stored.patch({ chunk: gzipSync(JSON.stringify(added)).toString("base64") });

    const record = (await store.read(name))!;
    await store.revisions.write(record.name, { ...(await store.revisions.read(record))!, author: "another" });
    test.expect(await read()).toEqual({ ...added, author: "another" });
  });

  it("loses none of the tokens that are made at once, nor what a later version added to one", async (test) => {
    const at = await site(test);
    const engine = await at.engine();
    await engine.createToken({ name: "first", role: "viewer" });
    const stored = objectIn(at.control, "secret/offshoot-access");
    const read = async () => JSON.parse(atob((await stored.data()).access));
    const access = await read();
    access.tokens[0].later = "added";
    await stored.patch({ access: btoa(JSON.stringify(access)) });

    await Promise.all(["a", "b", "c", "d"].map((name) => engine.createToken({ name, role: "viewer" })));
    const { tokens } = await read();
    test.expect(tokens.map(({ name }: any) => name).sort()).toEqual(["a", "b", "c", "d", "first"]);
    test.expect(tokens.at(-1).later).toBe("added");

    await stored.patch({ format: btoa("3") });
    await test
      .expect(engine.createToken({ name: "e", role: "viewer" }))
      .rejects.toMatchObject({ code: "newer-record" });
  });

  it("stores a token and a bulk action once, though every answer is lost", async (test) => {
    const at = await site(test);
    const name = uniqueName();
    const command = deploy(name, [configMap("settings")]);
    if (command.type === "deploy") command.request.ttl = "1h";
    await (await at.engine()).run(command, { wait: "applied" });
    const lost = new Set<string>();
    const proxy = await at.proxy(async (exchange) => {
      if (!exchange.isWrite || lost.has(exchange.body)) return exchange.pass();
      lost.add(exchange.body);
      await exchange.swallow();
      exchange.reset();
    });
    const engine = await at.engine(proxy.kubeconfig);

    for (const token of ["created", "updated"]) await engine.createToken({ name: token, role: "viewer" });
    test.expect((await engine.store.access.read()).tokens.map((token) => token.name)).toEqual(["updated", "created"]);

    const { items } = await engine.reviewBulk({ type: "extend", names: [name] });
    const { id } = await engine.startBulk({ type: "extend", by: "1h", items: [{ name, stamp: items[0]!.stamp! }] });
    await eventually(async () => test.expect((await engine.bulkAction(id)).endedAt).not.toBeNull());
    test.expect((await engine.bulkActions()).items).toMatchObject([{ id, counts: { done: 1 } }]);
    for (const object of ["offshoot-access", `offshoot-bulk-${id}`]) test.expect([...lost].join()).toContain(object);
  });
});
