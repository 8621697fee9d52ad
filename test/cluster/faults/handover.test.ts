import { describe, it } from "vitest";
import type { StreamEvent } from "@/lib/model/stream";
import { documents } from "@/test/cluster/cli/harness";
import { gather } from "@/test/cluster/live/setup";
import type { Exchange } from "@/test/support/fault-proxy";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap, deployment, service } from "@/test/support/objects";
import { deploy, isAbout, site } from "./site";

const headless = (name: string) => service(name, { clusterIP: "None" });
const appliesConfigMap = ({ isWrite, method, path }: Exchange) =>
  isWrite && method === "PATCH" && path.includes("/configmaps/");
const operationsIn = (events: StreamEvent[]) =>
  events.flatMap((event) => ("state" in event && event.state?.operations) || []);

describe.concurrent("several processes", () => {
  it("take turns at one environment, in the order asked, and each server's stream shows them all", async (test) => {
    const at = await site(test);
    const name = uniqueName();
    const writers: string[] = [];
    const through = async (who: string) => {
      const { kubeconfig } = await at.proxy((exchange) => {
        if (exchange.isWrite && !exchange.path.includes("/leases") && /"value"|offshoot-rev/.test(exchange.body))
          writers.push(who);
        exchange.pass();
      });
      return kubeconfig;
    };
    const servers = await Promise.all(["one", "two"].map(async (who) => at.server(await through(who))));
    const streams = servers.map(({ client }) => gather(client.events(name, at.signal)).items);
    const objects = (value: string) => ["a", "b", "c"].map((letter) => configMap(`${name}-${letter}`, { value }));
    at.cli.env.KUBECONFIG = await through("cli");

    // They all wait behind this, so that they really start at once.
    const lock = await (await at.engine()).store.lock(name, "developer", () => {});
    const running = [];
    for (const value of ["1", "2", "3", "4", "5", "6"]) {
      let queued = false;
      const onProgress = ({ type }: { type: string }) => (queued ||= type === "queued");
      running.push(
        servers[Number(value) % 2]!.client.run(deploy(name, objects(value)), { wait: "applied", onProgress }),
      );
      await eventually(() => test.expect(queued).toBe(true));
    }
    const file = at.cli.write("cli.yaml", documents(...objects("cli")));
    const cli = at.cli.start("deploy", name, "--project", "shared", "-f", file, "--no-wait");
    await eventually(() => test.expect(cli.output.stderr).toContain("Waiting for"));
    await lock.release();
    const revisions = (await Promise.all(running)).map(({ revision }) => revision);
    test.expect((await cli.ended).code).toBe(0);

    // Each wrote its revision and its three objects with nobody in between.
    test.expect(writers).toHaveLength(28);
    test.expect(writers).toEqual(writers.map((_, index) => writers[index - (index % 4)]));
    for (const index of [0, 1, 2, 3]) test.expect(revisions[index]).toBeLessThan(revisions[index + 2]!);
    const { operations } = (await at.stored()).record(name);
    const ids = new Set(operations.map(({ id }: any) => id));
    test.expect([ids.size, operations.flatMap(({ problems }: any) => problems)]).toEqual([7, []]);
    for (const events of streams)
      await eventually(() => test.expect(new Set(operationsIn(events).map(({ id }) => id))).toEqual(ids));
  });

  it("a server that was paused past its Lease writes nothing more, and another finishes its deploy", async (test) => {
    const at = await site(test);
    const name = uniqueName();
    const held: Exchange[] = [];
    const late: string[] = [];
    let paused = false;
    const proxy = await at.proxy((exchange) => {
      if (!paused && appliesConfigMap(exchange)) return held.push(exchange);
      if (paused && exchange.isWrite && !exchange.path.includes("/leases")) late.push(exchange.path);
      return exchange.pass();
    });
    const [first, second] = await Promise.all([at.server(proxy.kubeconfig), at.server()]);
    const running = first.client.run(deploy(name, [configMap(name), service(name), deployment(name)]), {
      wait: "applied",
    });
    await eventually(() => test.expect(held).toHaveLength(1));
    first.signal("SIGSTOP");
    paused = true;
    // Its answer is there to be read the moment that it wakes.
    held[0]!.pass();

    await eventually(async () =>
      test.expect((await second.client.status(name)).operations).toMatchObject([{ outcome: "ready", resumed: 1 }]),
    );
    late.length = 0;
    first.signal("SIGCONT");
    test.expect((await running).problems).toMatchObject([{ code: "lease-lost" }]);
    test.expect(late).toEqual([]);
    test.expect((await second.client.status(name)).status).toBe("ready");
  });

  it("SIGTERM hands over what cannot be finished in time, and its caller sees it end", async (test) => {
    const at = await site(test);
    const name = uniqueName();
    let stuck = false;
    const proxy = await at.proxy((exchange) => (appliesConfigMap(exchange) ? (stuck = true) : exchange.pass()));
    const first = await at.server(proxy.kubeconfig);
    const running = first.client.run(deploy(name, [configMap(name), service(name)]), { wait: "ready" });
    await eventually(() => test.expect(stuck).toBe(true));

    test.expect(await first.stop("SIGTERM")).toBe(0);
    const left = await at.stored();
    test.expect([left.leases, left.record(name).operations]).toMatchObject([[], [{ outcome: "running" }]]);
    await at.server(undefined, { OFFSHOOT_ADMIN_TOKEN: first.token }, first.port);
    test
      .expect(await running)
      .toMatchObject({ status: "ready", revision: 1, operation: { outcome: "ready", resumed: 1 } });
  });

  it("a server takes no more than was agreed to, gives up in the end, and leaves a command line's work alone", async (test) => {
    const at = await site(test);
    const [usurped, held, hopeless, cancelled, killed] = ["usurped", "held", "hopeless", "cancelled", "killed"].map(
      (word) => uniqueName(word),
    ) as [string, string, string, string, string];
    const engine = await at.engine();
    const names = [usurped, held, hopeless, cancelled, killed];
    await Promise.all(names.map((name) => engine.run(deploy(name, [service(name)]), { wait: "applied" })));
    const stuck = new Set<string>();
    const proxy = await at.proxy((exchange) => {
      const makesService = exchange.isWrite && exchange.method === "PATCH" && exchange.path.includes("/services/");
      return makesService ? stuck.add(exchange.path) : exchange.pass();
    });
    const first = await at.server(proxy.kubeconfig);
    // --adopt was given when there was nothing to adopt.
    for (const name of [usurped, held, hopeless])
      await first.client.start(deploy(name, [headless(name)], { replace: true, adopt: true }));
    const argumentsFor = (name: string) => [
      "deploy",
      name,
      "-f",
      at.cli.write(`${name}.yaml`, documents(headless(name))),
      "--replace",
    ];
    at.cli.env.KUBECONFIG = proxy.kubeconfig;
    const commands = [cancelled, killed].map((name) => at.cli.start(...argumentsFor(name)));
    await eventually(() => test.expect(stuck.size).toBe(5));
    commands[0]!.child.kill("SIGINT");
    commands[1]!.child.kill("SIGKILL");
    await Promise.all([first.stop("SIGKILL"), ...commands.map(({ ended }) => ended)]);
    await kubectl(["-n", at.shared, "create", "service", "clusterip", usurped, "--tcp=81"]);
    await engine.hold(held, { reason: "Looking into it" });

    let tries = 0;
    const failing = await at.proxy((exchange) => {
      if (!isAbout(exchange, `offshoot-rev-${hopeless}.2`) || exchange.method !== "GET") return exchange.pass();
      tries++;
      return exchange.refuse(503, { "retry-after": "3600" });
    });
    const { client } = await at.server(failing.kubeconfig);
    await eventually(async () => {
      const { items } = await client.list({ sort: "name" });
      test
        .expect(items.map(({ status, cause }) => `${status}: ${cause}`))
        .toEqual([
          test.expect.stringMatching(/^failed: .*interrupted/),
          test.expect.stringMatching(/^failed: .*held by developer/),
          test.expect.stringMatching(/^failed: .*3 times/),
          test.expect.stringMatching(/^failed: .*interrupted/),
          test.expect.stringMatching(/^failed: .*exists already/),
        ]);
    });
    test.expect(tries).toBe(3);
    test.expect(await at.live()).toEqual([]);

    at.cli.env.KUBECONFIG = process.env.KUBECONFIG;
    await at.cli.run(0, argumentsFor(killed));
    test.expect(await at.live()).toMatchObject([{ metadata: { name: killed }, spec: { clusterIP: "None" } }]);
  });
});
