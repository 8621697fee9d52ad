import pLimit from "p-limit";
import { describe, it, type TestContext } from "vitest";
import type { Offshoot } from "@/lib/model/service";
import type { Exchange } from "@/test/support/fault-proxy";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { deploy, isAbout, site } from "./site";
import { adoption, describeObject, isForeign, launchWithHooks, plainStories, rollback, type Story } from "./stories";

/**
 * Runs each story once for each of its writes, in environments of their own. After that write the proxy lets nothing
 * more about the environment through, so one kill leaves the cluster as a kill at each of those moments would.
 */
async function cutAfterEachWrite(
  test: TestContext,
  stories: Story[],
  start: (kubeconfig: string, at: Site) => Promise<Pick<Offshoot, "run" | "history">>,
) {
  const at = await site(test);
  const runs: { name: string; story: Story; writes: number; most: number }[] = [];
  const proxy = await at.proxy(async (exchange: Exchange) => {
    const run = runs.find(({ name }) => isAbout(exchange, name));
    if (!run) return exchange.pass();
    if (run.writes >= run.most) return exchange.refuse(400);
    // An operation starts with its Lease. A write before that is the server closing an earlier deploy, at any moment.
    if (run.writes === 0 && !exchange.path.includes("/leases")) return exchange.pass();
    if (!exchange.isWrite || ++run.writes < run.most) return exchange.pass();
    await exchange.swallow();
    exchange.refuse(400);
  });
  const [victim, engine] = await Promise.all([start(proxy.kubeconfig, at), at.engine()]);
  const inTurn = pLimit(4);
  async function play(plays: { story: Story; most: number }[]) {
    const fresh = plays.map((each) => ({ ...each, name: uniqueName(), writes: 0 }));
    await inTurn.map(fresh, async ({ name, story: { before, project } }) => {
      for (const objects of before?.(name) ?? [])
        await engine.run(deploy(name, objects, {}, project), { wait: "applied" });
      // It then plans from what it remembers, while it takes the Lease.
      if (before) await victim.history(name);
    });
    const items = fresh.flatMap(({ name, story }) => story.planted?.(name) ?? []);
    if (items.length > 0)
      await kubectl(["create", "-n", at.shared, "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    await eventually(async () => {
      const live = (await at.everything()).map(({ metadata }) => metadata.name);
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
  // A server answers before its last write, which releases the Lease.
  await eventually(async () => test.expect((await at.stored()).leases).toEqual([]));
  for (const { writes } of whole) test.expect(writes).toBeGreaterThan(4);
  await play(
    whole.flatMap(({ story, writes }) => Array.from({ length: writes }, (_, index) => ({ story, most: index + 1 }))),
  );
  return { at, engine, runs };
}
type Site = Awaited<ReturnType<typeof site>>;

/** Each environment has exactly these kinds of objects, its record accounts for them, and nothing else is stored. */
async function expectTidy({ expect }: TestContext, at: Site, wanted: { name: string; kinds: string[] }[]) {
  const [stored, live] = await Promise.all([at.stored(), at.everything()]);
  for (const { name, kinds } of wanted) {
    const found = live.filter(({ metadata }) => metadata.name.includes(name));
    expect(found.map(describeObject).sort(), name).toEqual(kinds);
    const objects = found.filter((object) => !isForeign(object));
    const record = stored.record(name);
    expect(record?.intent ?? "deleted", name).toBe(objects.length > 0 ? "running" : "deleted");
    expect(record?.operations[0].outcome ?? "deleted", name).toMatch(/ready|applied|deleted/);
    expect(stored.revisions(name), name).toBe(Object.keys(record?.outcomes ?? {}).length);
    // A claim is found through its StatefulSet for as long as there is one.
    const entered = objects.filter(({ kind }) => kind !== "PersistentVolumeClaim" || !kinds.includes("StatefulSet"));
    const uids = (record?.inventory ?? []).map(({ uid }: any) => uid);
    expect(uids.sort(), name).toEqual(entered.map(({ metadata }) => metadata.uid).sort());
  }
  expect(stored.leases).toEqual([]);
}

/** Kills a server after each write of the stories, and starts the next one. It must leave nothing behind. */
async function killServer(test: TestContext, stories: Story[]) {
  let kill = (): Promise<unknown> => Promise.resolve();
  const { at, runs } = await cutAfterEachWrite(test, stories, async (kubeconfig, { server }) => {
    const { client, stop } = await server(kubeconfig);
    kill = () => stop("SIGKILL");
    return client;
  });
  await kill();
  const left = await at.stored();
  const operationsOf = (record: any) => record?.operations.map(({ id }: any) => id);
  // Before its intent is stored an operation has not been accepted, and must change nothing.
  const wanted = runs.map(({ name, story }) => {
    const record = left.record(name);
    const begun = operationsOf(record)?.length > (story.before?.(name).length ?? 0) || record?.intent === "deleted";
    return { name, kinds: begun ? story.to : story.from };
  });
  for (const story of stories) {
    const open = runs.filter((run) => run.story === story && left.record(run.name)?.resumption);
    const cuts = runs.filter((run) => run.story === story).map(({ writes, most }) => `${writes}/${most}`);
    test.expect(open.length, `story ${stories.indexOf(story)}, cut at ${cuts}`).toBeGreaterThan(1);
  }

  await at.server();
  await eventually(() => expectTidy(test, at, wanted), 150_000);
  const now = await at.stored();
  for (const { name } of runs) {
    test.expect(operationsOf(now.record(name))?.[0]).toBe(operationsOf(left.record(name))?.[0]);
    test.expect(now.record(name)?.revision).toBe(left.record(name)?.revision);
  }
}

async function killCommandLine(test: TestContext, stories: Story[]) {
  const { at, engine, runs } = await cutAfterEachWrite(test, stories, (kubeconfig, { engine }) => engine(kubeconfig));
  const results = await pLimit(12).map(runs, ({ name, story }) => engine.run(story.command(name), { wait: "ready" }));
  test.expect(results.flatMap(({ problems }) => problems)).toEqual([]);
  await expectTidy(
    test,
    at,
    runs.map(({ name, story }) => ({ name, kinds: story.to })),
  );
}

describe.concurrent("a process that is killed after any write", { timeout: 400_000 }, () => {
  it("is a server: the next one finishes each launch, replacement, teardown, hook, rollback and adoption", (test) =>
    killServer(test, [...plainStories, launchWithHooks, rollback, adoption]));

  it("is a command line: the same command finishes it", (test) => killCommandLine(test, plainStories));
});
