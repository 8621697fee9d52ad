import { describe, it } from "vitest";
import type { LogLine, LogQuery } from "@/lib/model/stream";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { object } from "@/test/support/objects";
import { startProxy } from "@/test/support/proxy";
import { deployment, gather, installation, needsSecret, template } from "./setup";

const texts = (batches: LogLine[][]) => batches.flat().map(({ text }) => text);

describe.concurrent("logs", () => {
  it("come from all pods by time or from one, and say why a container has none", async (test) => {
    const cli = await installation(test).start();
    const name = uniqueName();
    await cli.deploy(name, [
      deployment("auth", needsSecret),
      deployment("db", {}, { log: "db is up" }),
      deployment("web", {}, { log: "web is up", crash: "no database", crashes: "1" }),
    ]);
    const pods = [{ state: "CreateContainerConfigError" }, { ready: true }, { ready: true, restarts: 1 }];
    await eventually(async () => test.expect((await cli.status(name)).pods).toMatchObject(pods));
    const read = async (query: LogQuery) => {
      const { items, ended } = gather(cli.logs(name, query, cli.signal));
      await ended;
      return items;
    };

    const all = await read({});
    test.expect(texts(all)).toEqual(test.expect.arrayContaining(["db is up", "web is up"]));
    const times = all.flat().flatMap(({ time }) => time ?? []);
    test.expect(times).toEqual([...times].sort());
    test
      .expect(all.flat().filter(({ notice }) => notice))
      .toMatchObject([{ text: test.expect.stringContaining("CreateContainerConfigError") }]);
    test
      .expect((await read({ workload: "deployment/db", tail: 1 })).flat())
      .toMatchObject([{ pod: test.expect.stringMatching(/^db-/) }]);
    test.expect(texts(await read({ previous: true })).at(-1)).toBe("no database");
    test
      .expect(texts(await read({ workload: "db", previous: true })))
      .toEqual([test.expect.stringContaining("has not restarted")]);
    await test
      .expect(read({ workload: "api" }))
      .rejects.toMatchObject({ fix: test.expect.stringContaining("Deployment/web") });
    await test.expect(read({ pod: "other" })).rejects.toMatchObject({ code: "no-such-pod" });
    await test.expect(read({ container: "other" })).rejects.toMatchObject({ code: "no-such-container" });
  });

  it("of a CronJob are those of its Jobs", async (test) => {
    const cli = await installation(test).start();
    const name = uniqueName();
    const jobTemplate = { spec: { template: template("report", {}, { log: "sent" }, { restartPolicy: "Never" }) } };
    await cli.deploy(name, [
      object("batch/v1", "CronJob", "report", { spec: { schedule: "0 0 29 2 *", jobTemplate } }),
    ]);
    const { items } = gather(cli.logs(name, { workload: "CronJob/report", follow: true }, cli.signal));
    await eventually(() => test.expect(texts(items)).toEqual(["CronJob/report has no pods yet."]));
    await kubectl(["-n", name, "create", "job", "report-29000000", "--from=cronjob/report"]);
    await eventually(() => test.expect(texts(items)).toContain("sent"));
  });

  it("are followed through a new pod, a restart and a lost connection, with no line twice", async (test) => {
    const { start } = installation(test);
    const proxy = await startProxy();
    test.onTestFinished(proxy.stop);
    const [cli, reader] = [await start(), await start({ kubeconfig: proxy.kubeconfig })];
    const name = uniqueName();
    await cli.deploy(name, [deployment("web", {}, { log: "first" })], {}, "ready");
    const leaving = new AbortController();
    const { items, ended } = gather(reader.logs(name, { follow: true }, leaving.signal));
    const told = () => texts(items).filter((text) => ["first", "second", "crashed"].includes(text));
    await eventually(() => test.expect(told()).toEqual(["first"]));

    await cli.deploy(name, [deployment("web", {}, { log: "second", crash: "crashed", crashes: "1" })]);
    await eventually(() => test.expect(told()).toEqual(["first", "second", "crashed", "second"]));

    // The old pod's last line could otherwise share a batch with the notice, and sort after it.
    await eventually(async () => test.expect((await cli.status(name)).pods).toHaveLength(1));
    const before = texts(items).length;
    await eventually(() => test.expect(texts(items).length).toBeGreaterThan(before));

    proxy.cut();
    await eventually(() => test.expect(texts(items).at(-1)).toContain("was lost"));
    proxy.restore();
    await eventually(() => test.expect(items.flat().at(-1)!.notice).toBeUndefined());
    const lines = items.flat().flatMap(({ pod, time, notice }) => (notice ? [] : `${pod} ${time}`));
    test.expect(lines).toEqual([...new Set(lines)]);

    leaving.abort();
    await ended;
    await eventually(() => test.expect(reader.open()).toEqual([]));
  });
});
