import { describe, it } from "vitest";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { object } from "@/test/support/objects";
import { configMap, deployment, installation, needsSecret, template } from "./setup";

describe.concurrent("an operation", () => {
  it("is superseded by a newer one, which is not judged on the older one's pods", async (test) => {
    const cli = await installation(test).start();
    const name = uniqueName();
    const first = cli.deploy(name, [deployment("auth", needsSecret)], { options: { failFast: false } }, "ready");
    await eventually(async () => test.expect((await cli.status(name)).problems).toHaveLength(1));
    const second = await cli.deploy(name, [deployment("auth")], {}, "ready");
    test.expect([(await first).operation.outcome, second.operation.outcome]).toEqual(["superseded", "ready"]);
  });

  it("ends on its own rollout, although a server's index last saw the one before as ready", async (test) => {
    const server = await installation(test).start({ server: true });
    const name = uniqueName();
    test.expect((await server.deploy(name, [deployment("web")], {}, "ready")).status).toBe("ready");
    const broken = await server.deploy(name, [deployment("web", { image: "missing/web:1" })], {}, "ready");
    test.expect(broken).toMatchObject({ status: "failed", problems: [{ object: "Deployment/web" }] });
  });

  it("reads as deploying while its Lease is held, and as interrupted once it is not", async (test) => {
    const { start } = installation(test);
    const [server, cli] = [await start({ server: true }), await start()];
    const name = uniqueName();
    await cli.deploy(name, [configMap()]);
    const lock = await cli.store.lock(name, "developer", () => {});
    await cli.store.update(name, (record) => ({
      ...record,
      operations: [{ ...record.operations[0]!, id: `${name}.killed`, outcome: "running", steps: [] }],
    }));
    for (const reader of [server, cli]) test.expect((await reader.status(name)).status).toBe("deploying");

    await lock.release();
    const interrupted = { status: "failed", problems: [{ code: "interrupted" }] };
    test.expect(await cli.status(name)).toMatchObject(interrupted);
    await eventually(() => test.expect(server.index.state(name)).toMatchObject(interrupted));
    test.expect((await server.deploy(name, [configMap()], {}, "ready")).status).toBe("ready");
  });

  it("is closed by a server when its follower has died", async (test) => {
    const server = await installation(test).start({ server: true, reconciles: true });
    const name = uniqueName();
    await server.deploy(name, [configMap()]);
    const steps = [{ name: "follow", state: "running", detail: "" } as const];
    await server.store.update(name, (record) => ({
      ...record,
      operations: [{ ...record.operations[0]!, outcome: "running", endedAt: undefined, steps }],
    }));
    await eventually(async () =>
      test
        .expect((await server.store.read(name))!.operations[0])
        .toMatchObject({ outcome: "ready", steps: [{ state: "done" }] }),
    );
  });

  it("that nobody follows has the end of its Job stored, though the Job is removed at once", async (test) => {
    const { start } = installation(test);
    const [server, cli] = [await start({ server: true, reconciles: true }), await start()];
    const name = uniqueName();
    const pod = template("seed", {}, { seconds: "3" }, { restartPolicy: "Never" });
    await cli.deploy(name, [
      object("batch/v1", "Job", "seed", { spec: { ttlSecondsAfterFinished: 0, template: pod } }),
    ]);
    await eventually(async () => {
      test.expect(await kubectl(["-n", name, "get", "jobs", "-o", "name"])).toBe("");
      test.expect((await server.store.read(name))!.rollout.tracked).toMatchObject([{ finished: "succeeded" }]);
    });
    test.expect((await cli.status(name)).status).toBe("ready");
  });

  it("that tears down stays deleting, names what holds it, and is finished by the next list", async (test) => {
    const { start, namespace: share } = installation(test);
    const [cli, namespace, name] = [await start(), await share(), uniqueName()];
    await cli.deploy(name, [configMap()], { namespace });
    const hold = (finalizers: string[]) =>
      kubectl([
        "-n",
        namespace,
        "patch",
        "configmap/settings",
        "--type=merge",
        "-p",
        JSON.stringify({ metadata: { finalizers } }),
      ]);
    await hold(["example.com/backup"]);
    await cli.run({ type: "teardown", name }, { wait: "applied" });
    await eventually(async () =>
      test
        .expect(await cli.status(name))
        .toMatchObject({ status: "deleting", cause: test.expect.stringContaining("example.com/backup") }),
    );
    await hold([]);
    test.expect((await cli.list({})).items).toEqual([]);
  });

  it("follows a custom kind by its conditions", async (test) => {
    const server = await installation(test).start({ server: true });
    const [name, group] = [uniqueName(), `${uniqueName()}.example.com`];
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const versions = [{ name: "v1", served: true, storage: true, schema, subresources: { status: {} } }];
    const spec = { group, scope: "Namespaced", names: { kind: "Database", plural: "databases" }, versions };
    const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `databases.${group}`, { spec });
    await kubectl(["create", "-f", "-"], JSON.stringify(definition));
    test.onTestFinished(async () => void (await kubectl(["delete", "crd", `databases.${group}`, "--wait=false"])));
    await eventually(() => kubectl(["get", "--raw", `/apis/${group}/v1/databases`]));
    await server.deploy(name, [object(`${group}/v1`, "Database", "db")]);

    for (const ready of ["False", "True"]) {
      const patch = JSON.stringify({ status: { conditions: [{ type: "Ready", status: ready }] } });
      await kubectl([
        "-n",
        name,
        "patch",
        `databases.${group}/db`,
        "--subresource=status",
        "--type=merge",
        "-p",
        patch,
      ]);
      await eventually(async () => test.expect((await server.row(name))!.status === "ready").toBe(ready === "True"));
    }
    test.expect(server.open()).toContain(`/apis/${group}/v1/databases`);
  });
});
