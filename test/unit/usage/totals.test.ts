import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { measurementOf } from "@/lib/controllers/usage/controller";
import { withMeasurement } from "@/lib/controllers/usage/daily-totals";
import { Meter } from "@/lib/controllers/usage/meter";
import type { UsageDay } from "@/lib/store/usage";
import { MAX_USAGE_DAY_BYTES } from "@/lib/store/usage-size";
import { HOUR, measured, MIDNIGHT, report, running, source } from "./days";

const coreSeconds = (day: UsageDay | undefined) => (day?.projects[0]?.total[1] ?? 0) / 1000;

describe("daily totals", () => {
  it("count each second once, however servers' measurements overlap, repeat or come late", () => {
    const interval = fc.tuple(fc.nat(500), fc.integer({ min: 1, max: 120 }));
    fc.assert(
      fc.property(fc.array(interval, { minLength: 1, maxLength: 10 }), (intervals) => {
        let day: UsageDay | undefined;
        for (const [from, length] of [...intervals, ...intervals])
          day = measured(day, from, from + length, [running("shop")]);
        const watched = new Set(intervals.flatMap(([from, length]) => Array.from({ length }, (_, at) => from + at)));
        expect(coreSeconds(day)).toBe(day!.measured);
        expect(day!.measured).toBe(watched.size);
      }),
    );
  });

  it("remember few gaps, however often a server restarts", () => {
    let day: UsageDay | undefined;
    for (let from = 0; from < 5000; from += 50) day = measured(day, from, from + 20, [running("shop")]);
    expect([day!.gaps?.length, day!.measured, coreSeconds(day)]).toEqual([10, 2000, 2000]);
  });

  it("divide a minute at midnight between its days", () => {
    const times = { from: MIDNIGHT - 20, to: MIDNIGHT + 40 };
    const minute = { ...times, spans: [{ reading: running("shop"), ...times }] };
    const days = [MIDNIGHT - 24 * HOUR, MIDNIGHT].map((midnight) => withMeasurement(undefined, midnight, minute));
    expect(days.map(coreSeconds)).toEqual([20, 40]);
  });

  it("include an environment that came and went between two writes, for as long as it lived", () => {
    const meter = new Meter();
    meter.note("brief", running("shop"), 10_000);
    meter.note("brief", undefined, 25_000);
    const marks = [
      { second: MIDNIGHT, timer: 0 },
      { second: MIDNIGHT + 60, timer: 60_000 },
    ] as const;
    const day = withMeasurement(undefined, MIDNIGHT, measurementOf(...marks, meter.take(60_000))!);
    expect([day!.measured, coreSeconds(day)]).toEqual([60, 15]);
    expect(meter.take(120_000)).toEqual([]);
  });

  it.each([
    ["the cluster's clock jumps ahead, or the machine was suspended", 3660, 60_000],
    ["the cluster's clock jumps back", -3540, 60_000],
    ["the process was stopped", 3600, 3_600_000],
  ])("leave time out when %s", (_, second, timer) =>
    expect(measurementOf({ second: 0, timer: 0 }, { second, timer }, [])).toBeUndefined(),
  );
});

describe("a day of 5,000 environments that are all replaced three times", () => {
  const noise = (...seed: unknown[]) => createHash("sha384").update(seed.join()).digest("base64url").slice(0, 63);
  function fill(environment: (number: number, round: number) => ReturnType<typeof running>) {
    let day: UsageDay | undefined;
    for (let round = 0; round < 4; round++) {
      const readings = Array.from({ length: 5000 }, (_, number) => environment(number, round));
      day = measured(day, round * 6 * HOUR, (round + 1) * 6 * HOUR, readings);
      expect(Buffer.byteLength(JSON.stringify(day))).toBeLessThanOrEqual(MAX_USAGE_DAY_BYTES);
    }
    return [source(day!)];
  }
  const sumOf = ({ groups }: { groups: { coreHours: number }[] }) =>
    groups.reduce((sum, each) => sum + each.coreHours, 0);

  it("fits with an owner and labels of its own for each, and keeps projects and teams exact", async () => {
    const sources = fill((number, round) =>
      running(`project-${number % 10}`, `${"語".repeat(20)}${noise(number, round)}`, {
        ticket: noise("ticket", number, round),
        [noise("key", number, round)]: noise("value", number, round),
        ...(number % 5 > 0 && { team: `team-${number % 5}` }),
      }),
    );
    expect((await report(sources)).groups.map(({ coreHours }) => coreHours)).toEqual(Array(10).fill(12_000));
    const teams = (await report(sources, { by: "label:team" })).groups;
    expect(teams.filter(({ name }) => name).map(({ coreHours }) => coreHours)).toEqual(Array(4).fill(24_000));
    for (const by of ["owner", "label:ticket", "label:team"])
      expect(sumOf(await report(sources, { by }))).toBe(120_000);
    const owners = (await report(sources, { by: "owner" })).groups;
    expect(owners.filter(({ name }) => name === null)).toMatchObject([{ other: true }]);
  });

  it("fits with a project of its own for each, and shows the dropped ones only to who sees every project", async () => {
    const sources = fill((number, round) => running(noise(number, round)));
    expect(sumOf(await report(sources))).toBe(120_000);
    expect((await report(sources, { includes: (project) => project === noise(0, 0) })).total.coreHours).toBe(6);
  });

  it("names each of 1,000 owners", async () => {
    const sources = fill((number) =>
      running(`project-${number % 10}`, `person-${number % 1000}@example.com`, { team: `team-${number % 50}` }),
    );
    expect((await report(sources, { by: "owner" })).groups.map(({ coreHours }) => coreHours)).toEqual(
      Array(1000).fill(120),
    );
  });
});
