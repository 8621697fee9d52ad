import pLimit from "p-limit";
import { describe, it, vi, type TestContext } from "vitest";
import type { Command } from "@/lib/model/request";
import type { Offshoot } from "@/lib/model/service";
import type { Exchange } from "@/test/support/fault-proxy";
import { eventually, uniqueName } from "@/test/support/kubectl";
import { configMap, service, statefulSet } from "@/test/support/objects";
import { deploy, isAbout, site } from "./site";

interface Story {
  project: string;
  before?(name: string): object[];
  command(name: string): Command;
  /** The objects at the start and at the end. */
  from: string[];
  to: string[];
}

/** For a check that runs kubectl several times. */
const seldom = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 150_000, interval: 1500 });

const small = (name: string) => [configMap(name), service(name)];
const withData = (name: string) => [service(name), statefulSet(name)];
const teardown = (name: string): Command => ({ type: "teardown", name });
const [own, data] = [
  ["ConfigMap", "Namespace", "Service"],
  ["PersistentVolumeClaim", "Service", "StatefulSet"],
];

const stories: Story[] = [
  { project: "own", command: (name) => deploy(name, small(name), {}, "own"), from: [], to: own },
  {
    project: "shared",
    before: withData,
    command: (name) => deploy(name, [service(name, { clusterIP: "None" }), configMap(name)], { replace: true }),
    from: data,
    to: ["ConfigMap", "PersistentVolumeClaim", "headless Service"],
  },
  { project: "shared", before: withData, command: teardown, from: data, to: [] },
  { project: "own", before: small, command: teardown, from: own, to: [] },
];

/**
 * Runs each story once for each of its writes, in environments of their own. After that write the proxy lets nothing
 * more about the environment through, so one kill leaves the cluster as a kill at each of those moments would.
 */
async function cutAfterEachWrite(
  test: TestContext,
  start: (kubeconfig: string, at: Site) => Promise<Pick<Offshoot, "run">>,
) {
  const at = await site(test);
  const runs: { name: string; story: Story; writes: number; most: number }[] = [];
  const proxy = await at.proxy(async (exchange: Exchange) => {
    const run = runs.find(({ name }) => isAbout(exchange, name));
    if (!run) return exchange.pass();
    if (run.writes >= run.most) return exchange.refuse(400);
    if (!exchange.isWrite || ++run.writes < run.most) return exchange.pass();
    await exchange.swallow();
    exchange.refuse(400);
  });
  const [victim, engine] = await Promise.all([start(proxy.kubeconfig, at), at.engine()]);
  const inTurn = pLimit(4);
  async function play(plays: { story: Story; most: number }[]) {
    const fresh = plays.map((each) => ({ ...each, name: uniqueName(), writes: 0 }));
    await inTurn.map(fresh, async ({ name, story: { before, project } }) => {
      if (before) await engine.run(deploy(name, before(name), {}, project), { wait: "applied" });
    });
    await seldom(async () => {
      const live = (await at.live()).map(({ metadata }) => metadata.name);
      for (const { name, story } of fresh)
        test.expect(live.filter((object) => object.includes(name))).toHaveLength(story.from.length);
    });
    runs.push(...fresh);
    await inTurn.map(fresh, async (run) => {
      // The namespace controller takes seconds, and what follows it is the same as in a shared namespace.
      const wait = run.story.project === "own" && run.story.before ? "applied" : "ready";
      const running = victim.run(run.story.command(run.name), { wait, signal: at.signal });
      if (run.most === Infinity) return test.expect((await running).problems).toEqual([]);
      let ended = false;
      void running.catch(() => {}).finally(() => (ended = true));
      await eventually(() => test.expect(ended || run.writes >= run.most).toBe(true));
    });
    return fresh;
  }
  const whole = await play(stories.map((story) => ({ story, most: Infinity })));
  for (const { writes } of whole) test.expect(writes).toBeGreaterThan(4);
  await play(
    whole.flatMap(({ story, writes }) => Array.from({ length: writes }, (_, index) => ({ story, most: index + 1 }))),
  );
  return { at, engine, runs };
}
type Site = Awaited<ReturnType<typeof site>>;

/** Each environment has exactly these kinds of objects, its record accounts for them, and nothing else is stored. */
async function expectTidy({ expect }: TestContext, at: Site, wanted: { name: string; kinds: string[] }[]) {
  const [stored, live] = await Promise.all([at.stored(), at.live()]);
  for (const { name, kinds } of wanted) {
    const objects = live.filter(({ metadata }) => metadata.name.includes(name));
    const found = objects.map(({ kind, spec }) => (spec?.clusterIP === "None" ? `headless ${kind}` : kind));
    expect(found.sort(), name).toEqual(kinds);
    const record = stored.record(name);
    expect(record?.intent ?? "deleted", name).toBe(kinds.length > 0 ? "running" : "deleted");
    expect(record?.operations[0].outcome ?? "deleted", name).toMatch(/ready|applied|deleted/);
    expect(stored.revisions(name), name).toBe(Object.keys(record?.outcomes ?? {}).length);
    // A claim is found through its StatefulSet for as long as there is one.
    const entered = objects.filter(({ kind }) => kind !== "PersistentVolumeClaim" || !kinds.includes("StatefulSet"));
    const uids = (record?.inventory ?? []).map(({ uid }: any) => uid);
    expect(uids.sort(), name).toEqual(entered.map(({ metadata }) => metadata.uid).sort());
  }
  expect(stored.leases).toEqual([]);
}

describe.concurrent(
  "a process that is killed after any write of a launch, a replacement or a teardown",
  { timeout: 400_000 },
  () => {
    it("is a server: the next one finishes all that was begun, and leaves nothing behind", async (test) => {
      let kill = (): Promise<unknown> => Promise.resolve();
      const { at, runs } = await cutAfterEachWrite(test, async (kubeconfig, { server }) => {
        const { client, stop } = await server(kubeconfig);
        kill = () => stop("SIGKILL");
        return client;
      });
      await kill();
      const left = await at.stored();
      const operationsOf = (record: any) => record?.operations.map(({ id }: any) => id);
      // Before its intent is stored an operation has not been accepted, and must change nothing.
      const wanted = runs.map(({ name, story }) => {
        const begun =
          operationsOf(left.record(name))?.length === (story.before ? 2 : 1) || left.record(name)?.intent === "deleted";
        return { name, kinds: begun ? story.to : story.from };
      });
      test.expect(runs.filter(({ name }) => left.record(name)?.resumption).length).toBeGreaterThan(10);

      await at.server();
      await seldom(() => expectTidy(test, at, wanted));
      const now = await at.stored();
      for (const { name } of runs) {
        test.expect(operationsOf(now.record(name))?.[0]).toBe(operationsOf(left.record(name))?.[0]);
        test.expect(now.record(name)?.revision).toBe(left.record(name)?.revision);
      }
    });

    it("is a command line: the same command finishes it", async (test) => {
      const { at, engine, runs } = await cutAfterEachWrite(test, (kubeconfig, { engine }) => engine(kubeconfig));
      const results = await Promise.all(
        runs.map(({ name, story }) => engine.run(story.command(name), { wait: "ready" })),
      );
      test.expect(results.flatMap(({ problems }) => problems)).toEqual([]);
      await expectTidy(
        test,
        at,
        runs.map(({ name, story }) => ({ name, kinds: story.to })),
      );
    });
  },
);
