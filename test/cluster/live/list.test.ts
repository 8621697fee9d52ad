import { describe, it } from "vitest";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { object } from "@/test/support/objects";
import { kubeconfigWith } from "@/test/support/proxy";
import { configMap, deployment, gather, installation, needsSecret } from "./setup";

describe.concurrent("lists and streams", () => {
  it("show another process's deploy, its cause, its healing and its teardown as they happen", async (test) => {
    const { start } = installation(test);
    const [server, cli] = [await start({ server: true, reconciles: true }), await start()];
    const name = uniqueName();
    const [rows, states] = [undefined, name].map((topic) => gather(server.events(topic, server.signal)));
    await eventually(() => {
      test.expect(rows!.items).toEqual([{ type: "snapshot", connection: { connected: true }, items: [] }]);
      test.expect(states!.items).toMatchObject([{ type: "snapshot", state: null }]);
    });

    await cli.deploy(name, [deployment("auth", needsSecret)]);
    const failed = { status: "failed", cause: test.expect.stringContaining("jwt") };
    await eventually(() => test.expect(rows!.items.at(-1)).toMatchObject({ type: "row", environment: failed }));
    test.expect(await cli.row(name)).toMatchObject(failed);
    test.expect(await cli.status(name)).toMatchObject({ ...failed, problems: [{ code: "missing-secret" }] });

    await kubectl(["-n", name, "create", "secret", "generic", "jwt", "--from-literal=key=1"]);
    const timeline = test.expect.arrayContaining([test.expect.objectContaining({ reason: "Started" })]);
    await eventually(() => test.expect(states!.items.at(-1)).toMatchObject({ state: { status: "ready", timeline } }));

    await cli.run({ type: "teardown", name }, { wait: "applied" });
    await eventually(() => test.expect(rows!.items.at(-1)).toMatchObject({ environment: { status: "deleted" } }));
    test.expect((await server.list({})).total).toBe(0);
    const tombstone = await cli.status(name);
    test.expect([tombstone.status, tombstone.operations[0]]).toMatchObject(["deleted", { actor: "developer" }]);
  });

  it("ask nothing of the cluster, and 500 streams take no more watches than one", async (test) => {
    const { start } = installation(test);
    const name = uniqueName();
    await (await start()).deploy(name, [deployment("web")], { labels: { team: "a" } }, "ready");
    const server = await start({ server: true });
    await eventually(async () => test.expect(await server.row(name)).toMatchObject({ status: "ready" }));
    await eventually(() => test.expect(server.open()).toHaveLength(5));
    test.expect(server.requests().filter(({ path }) => path.endsWith("/events"))).toEqual([]);

    gather(server.events(name, server.signal));
    await eventually(() => test.expect(server.open()).toContain(`/api/v1/namespaces/${name}/events`));
    const before = server.requests().length;
    const streams = Array.from({ length: 500 }, (_, n) =>
      gather(server.events(n % 2 ? name : undefined, server.signal)),
    );
    await eventually(() => test.expect(streams.every(({ items }) => items.length > 0)).toBe(true));
    test.expect((await server.list({ selector: "team in (a)", q: name })).total).toBe(1);
    test.expect(server.requests()).toHaveLength(before);

    await kubectl(["-n", name, "delete", "deployment", "web"]);
    const sawFailure = ({ items }: (typeof streams)[number]) =>
      JSON.stringify(items.at(-1)).includes('"status":"failed"');
    await eventually(() => test.expect(streams.filter(sawFailure)).toHaveLength(500));
  });

  it("show a damaged record and a newer one as failed, beside the others", async (test) => {
    const { start, control } = installation(test);
    const [server, cli] = [await start({ server: true, reconciles: true }), await start()];
    const [sound, damaged, newer] = ["a", "b", "c"].map((prefix) => uniqueName(prefix)) as [string, string, string];
    for (const name of [sound, damaged, newer]) await cli.deploy(name, [configMap()]);
    const write = (name: string, data: object) =>
      kubectl(["-n", control, "patch", "configmap", `offshoot-env-${name}`, "-p", JSON.stringify({ data })]);
    await write(damaged, { inventory: "[{" });
    await write(newer, { format: "99" });

    for (const reader of [server, cli]) {
      await eventually(async () =>
        test.expect((await reader.list({ sort: "name" })).items).toMatchObject([
          { name: sound, status: "ready" },
          { name: damaged, status: "failed", cause: test.expect.stringContaining("damaged") },
          { name: newer, status: "failed", cause: test.expect.stringContaining("newer Offshoot") },
        ]),
      );
      test.expect((await reader.status(newer)).problems).toMatchObject([{ code: "newer-record" }]);
    }
    await kubectl(["-n", control, "delete", "configmap", `offshoot-env-${damaged}`]);
    await write(newer, { format: "1" });
    await eventually(async () => test.expect(await server.list({ status: "ready" })).toMatchObject({ total: 2 }));
    await eventually(async () => test.expect(await server.row(damaged)).toBeUndefined());
  });

  it("keep apart the namesakes of two control namespaces, in one namespace", async (test) => {
    const [ours, theirs] = [installation(test), installation(test)];
    const [name, namespace] = [uniqueName(), await ours.namespace()];
    const server = await ours.start({ server: true });
    await (await theirs.start()).deploy(name, [deployment("theirs", needsSecret)], { namespace }, "ready");
    test.expect((await server.list({})).items).toEqual([]);

    await server.deploy(name, [deployment("ours")], { namespace }, "ready");
    for (const reader of [server, await ours.start()]) {
      test
        .expect(await reader.status(name))
        .toMatchObject({ status: "ready", pods: [{ workload: "Deployment/ours" }] });
    }
  });

  it("work with rights in one namespace, and say what cannot be read", async (test) => {
    const { start, control, namespace: share } = installation(test);
    const [namespace, user] = [await share(), uniqueName("user")];
    const [web, claimed] = [uniqueName("a"), uniqueName("b")];
    const admin = await start();
    const claim = { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } };
    await admin.deploy(
      web,
      [deployment("web"), object("v1", "Service", "web", { spec: { ports: [{ port: 80 }] } })],
      { namespace },
      "ready",
    );
    await admin.deploy(claimed, [object("v1", "PersistentVolumeClaim", "data", claim)], { namespace });
    const kubeconfig = await kubeconfigWith(({ users }) => (users[0].user.as = user));
    test.onTestFinished(kubeconfig.remove);
    await test
      .expect((await start({ kubeconfig: kubeconfig.path })).list({}))
      .rejects.toMatchObject({ code: "missing-right" });

    const allow = async (where: string, role: string, verbs: string, resources: string) => {
      await kubectl(["-n", where, "create", "role", role, `--verb=${verbs}`, `--resource=${resources}`]);
      await kubectl(["-n", where, "create", "rolebinding", role, `--role=${role}`, `--user=${user}`]);
      await eventually(() => kubectl(["-n", where, "auth", "can-i", "get", resources.split(",")[0]!, `--as=${user}`]));
    };
    await allow(control, "records", "get,list,watch", "configmaps");
    await allow(namespace, "workloads", "get,list,watch", "deployments,replicasets,pods");
    await allow(namespace, "unlisted", "get", "services");
    for (const server of [false, true]) {
      const reader = await start({ kubeconfig: kubeconfig.path, server });
      await eventually(async () =>
        test
          .expect((await reader.list({ sort: "name" })).items)
          .toMatchObject([
            { status: "ready" },
            { status: "failed", cause: test.expect.stringContaining("PersistentVolumeClaim/data cannot be read") },
          ]),
      );
      test.expect(await reader.status(web)).toMatchObject({ status: "ready", pods: [{ ready: true }] });
    }
  });

  it("read the events of many environments through one watch", async (test) => {
    const { start } = installation(test);
    const server = await start({ server: true });
    const names = Array.from({ length: 17 }, () => uniqueName());
    await server.deploy(names[0]!, [configMap()]);
    const record = (await server.store.read(names[0]!))!;
    for (const name of names.slice(1)) await server.store.create({ ...record, name, namespace: name, inventory: [] });
    for (const name of names) gather(server.events(name, server.signal));
    await eventually(() =>
      test.expect(server.open().filter((path) => path.endsWith("/events"))).toEqual(["/api/v1/events"]),
    );
    await server.deploy(names[0]!, [deployment("web")], {}, "ready");
    await eventually(async () => test.expect((await server.status(names[0]!)).timeline).not.toEqual([]));

    // A second server's one watch passes over these events, since nothing there asks for them yet.
    const late = uniqueName();
    await server.deploy(late, [deployment("web")], {}, "ready");
    const other = await start({ server: true });
    for (const name of names) gather(other.events(name, other.signal));
    await eventually(() =>
      test.expect(other.open().filter((path) => path.endsWith("/events"))).toEqual(["/api/v1/events"]),
    );
    await eventually(async () =>
      test.expect((await other.status(late)).timeline.map(({ reason }) => reason)).toContain("Started"),
    );
  });

  it("leave nothing open on the command line", async (test) => {
    const cli = await installation(test).start();
    const name = uniqueName();
    await cli.deploy(name, [deployment("web")], {}, "ready");
    await Promise.all([cli.list({}), cli.status(name)]);
    await test.expect(cli.status("nothing")).rejects.toMatchObject({ code: "no-such-environment" });
    await eventually(() => test.expect(cli.open()).toEqual([]));
  });
});
