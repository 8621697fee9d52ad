import { expect, it } from "vitest";
import { queueItems } from "@/lib/queries/stale/items";

const DAY = 864e5;

it("a quick queue repeats only the items that are recent and whose environment has not changed", async () => {
  let now = 14 * DAY - 1000;
  const rows = ["same", "changed"].map((name) => ({
    name,
    managed: true,
    status: "ready",
    deployedAt: new Date(0).toISOString(),
  }));
  const view = { head: { operations: [], deployedAt: rows[0]!.deployedAt } };
  const context: any = { clock: { now: () => now }, projects: { stale: { notDeployedFor: "14d", failedFor: "3d" } } };
  const index: any = { list: () => ({ items: rows }), view: () => view };
  const stale = async (maxAgeMs: number) =>
    (await queueItems(context, index, { all: () => [] } as any, maxAgeMs)).map(({ reasons }) => reasons.length > 0);

  expect(await stale(0)).toEqual([false, false]);
  now += 2000;
  rows[1] = { ...rows[1]! };
  expect(await stale(60_000)).toEqual([false, true]);
  expect(await stale(2000)).toEqual([true, true]);
});
