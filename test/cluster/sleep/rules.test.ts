import { expect, test } from "vitest";
import { borrowIndex } from "@/lib/operations/indexed";
import { run } from "@/lib/operations/begin";
import { cleanUp } from "@/lib/controllers/environments/cleanup";
import { visit } from "@/lib/operations/lifetime/lifetime";
import { eventually, kubectl } from "@/test/support/kubectl";
import { deployment } from "@/test/support/objects";
import { project } from "./project";

test("two servers follow a schedule once, and leave alone what a person decided", async (testing) => {
  const sleep = { after: "4h", at: "19:00", wakeAt: "07:00", timeZone: "Europe/Berlin" };
  const { context, clock, deploy } = await project(testing, { sleep, ttl: "3d" }, [deployment("web")]);
  const move = (time: string) => (clock.time = Date.parse(`2031-07-${time}:00+02:00`));
  move("01T17:00");
  const [a, b] = (await Promise.all([deploy("a"), deploy("b")])).map(({ environment }) => environment) as [
    string,
    string,
  ];
  const { index, close } = await borrowIndex(context, {});
  testing.onTestFinished(close);

  async function pass(time: string) {
    move(time);
    await eventually(async () => {
      expect(index.heads()).toEqual(expect.arrayContaining(await context.store.heads()));
      for (const name of [a, b]) expect(index.state(name)?.status).toMatch(/ready|sleeping/);
    });
    const passes = await Promise.all([cleanUp({ ...context, index }), cleanUp({ ...context, index })]);
    const items = passes.flatMap((each) => each.items).filter(({ outcome }) => outcome !== "skipped");
    return items.map(({ action, name, problems }) => problems[0] ?? `${action} ${name === a ? "a" : "b"}`).sort();
  }
  const expiry = async (name: string) => (await context.store.read(name))!.expiresAt;

  expect(await pass("01T18:59")).toEqual([]);
  expect(await pass("01T19:00")).toEqual(["sleep a", "sleep b"]);
  expect(await kubectl(["-n", a, "get", "deployment/web", "-o", "jsonpath={.spec.replicas}"])).toBe("0");

  move("01T20:00");
  await run(context, { type: "wake", name: a }, "ready");
  expect(await expiry(a)).toBe("2031-07-04T18:00:00.000Z");
  await deploy("b", { name: "forge", unattended: true });
  expect(await pass("01T20:05")).toEqual(["sleep b"]);

  move("01T23:00");
  expect(await visit(context, a)).toEqual({ asleep: false });
  expect(await expiry(a)).toBe("2031-07-04T21:00:00.000Z");
  expect(await pass("02T02:59")).toEqual([]);
  expect(await pass("02T03:00")).toEqual(["sleep a"]);

  const before = await expiry(b);
  expect(await pass("02T09:30")).toEqual(["wake b"]);
  expect(await pass("02T09:31")).toEqual([]);
  expect(await expiry(b)).toBe(before);
});
