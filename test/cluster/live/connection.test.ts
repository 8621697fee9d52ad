import { describe, it } from "vitest";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { startProxy } from "@/test/support/proxy";
import { configMap, deployment, gather, installation, needsSecret } from "./setup";

describe.concurrent("a lost cluster", () => {
  it.for(["cut", "silence"] as const)("shows, and what was missed is caught up (%s)", async (loss, test) => {
    const { start } = installation(test);
    const proxy = await startProxy();
    test.onTestFinished(proxy.stop);
    const [server, cli] = [await start({ server: true, kubeconfig: proxy.kubeconfig }), await start()];
    const [old, added] = [uniqueName("a"), uniqueName("b")];
    await cli.deploy(old, [deployment("web")], {}, "ready");
    await eventually(async () => test.expect(await server.row(old)).toMatchObject({ status: "ready" }));
    const { items } = gather(server.events(undefined, server.signal));
    const connections = () => items.flatMap((event) => (event.type === "connection" ? event.connection : []));
    await eventually(() => test.expect(items).toHaveLength(1));

    proxy[loss]();
    await eventually(() =>
      test.expect(connections().at(-1)).toMatchObject({ connected: false, fix: test.expect.any(String) }),
    );
    await kubectl(["-n", old, "delete", "deployment", "web"]);
    await cli.deploy(added, [configMap()]);
    test.expect((await server.list({})).items).toMatchObject([{ name: old, status: "ready" }]);

    proxy.restore();
    await eventually(async () => {
      test.expect(connections().at(-1)).toEqual({ connected: true });
      test
        .expect((await server.list({ sort: "name" })).items)
        .toMatchObject([{ status: "failed" }, { status: "ready" }]);
    });
  });

  it("is an error and not an empty list, and a server that started meanwhile recovers", async (test) => {
    const { start } = installation(test);
    const name = uniqueName();
    await (await start()).deploy(name, [configMap()]);
    const proxy = await startProxy();
    test.onTestFinished(proxy.stop);
    proxy.cut();
    const { kubeconfig } = proxy;
    const [server, cli] = [await start({ server: true, kubeconfig }), await start({ kubeconfig })];
    for (const asking of [() => server.list({}), () => cli.list({}), () => cli.status(name)]) {
      await test.expect(asking()).rejects.toMatchObject({ code: "cluster-unreachable" });
    }
    const { items } = gather(server.events(undefined, server.signal));
    await eventually(() => test.expect(items[0]).toMatchObject({ type: "snapshot", connection: { connected: false } }));

    proxy.restore();
    await eventually(() =>
      test.expect(items.at(-1)).toMatchObject({ type: "snapshot", items: [{ name, status: "ready" }] }),
    );
  });

  it("does not end a deploy that is being followed", async (test) => {
    const { start } = installation(test);
    const proxy = await startProxy();
    test.onTestFinished(proxy.stop);
    const [cli, other] = [await start({ kubeconfig: proxy.kubeconfig }), await start()];
    const name = uniqueName();
    const following = cli.deploy(name, [deployment("auth", needsSecret)], { options: { failFast: false } }, "ready");
    await eventually(() => test.expect(cli.open()).toContain(`/api/v1/namespaces/${name}/events`));

    proxy.cut();
    await kubectl(["-n", name, "create", "secret", "generic", "jwt", "--from-literal=key=1"]);
    await eventually(async () => test.expect((await other.status(name)).status).toBe("ready"));
    proxy.restore();
    test.expect(await following).toMatchObject({ status: "ready", operation: { outcome: "ready" } });
  });
});
