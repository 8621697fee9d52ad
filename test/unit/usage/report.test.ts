import { describe, expect, it } from "vitest";
import { barsOf, measuresOf, seriesOf } from "@/components/usage/bars";
import { PricesConfig } from "@/lib/config/prices";
import { readingOf } from "@/lib/controllers/usage/meter";
import { requestedBy } from "@/lib/kube/requests";
import type { Reviewed } from "@/lib/model/bulk";
import { describeReview } from "@/lib/model/bulk-words";
import { formatMoney, monthlyCostOf } from "@/lib/model/money";
import { usageCsv } from "@/lib/model/usage-csv";
import { usageCaveats } from "@/lib/model/usage-words";
import { trim } from "@/lib/rollout/trim";
import { DATE, GIB, HOUR, measured, MIDNIGHT, report, running, source, stored, usd } from "./days";

const readings = [
  running("shop", "one", { team: "web" }),
  running("shop", "two"),
  running("blog", "one", { secret: "x" }),
];
const tenHours = measured(undefined, 0, 10 * HOUR, readings);
const hoursBy = async (by: string) =>
  (await report([source(tenHours)], { by })).groups.map(({ name, coreHours }) => [name, coreHours]);

describe("a report", () => {
  it("groups by project, owner or label, the largest first", async () => {
    expect(await hoursBy("project")).toEqual([
      ["shop", 20],
      ["blog", 10],
    ]);
    expect(await hoursBy("owner")).toEqual([
      ["one", 20],
      ["two", 10],
    ]);
    expect(await hoursBy("label:team")).toEqual([
      [null, 20],
      ["web", 10],
    ]);
    expect(await hoursBy("label:constructor")).toEqual([[null, 30]]);
  });

  it("has nothing of a project that is not the caller's, whatever it is grouped by", async () => {
    const own = await report([source(tenHours)], { by: "owner", includes: (project) => project === "shop" });
    expect(own).toMatchObject({ total: { coreHours: 20 }, labelKeys: ["team"] });
    expect(own.groups.map(({ coreHours }) => coreHours)).toEqual([10, 10]);
  });

  it("has no money without prices, and no word of clusters without clusters", async () => {
    const plain = await report([source(tenHours)]);
    expect(JSON.stringify(plain) + usageCsv(plain)).not.toMatch(/cost|cluster/i);
  });

  it("counts a sleeping environment's storage, and prices what it would have requested", async () => {
    const subject = { project: "shop", owner: "", labels: {} };
    const asleep = readingOf(subject, { cpu: 0, memory: 0, storage: 73 * GIB }, { cpu: 1000, memory: GIB, storage: 0 });
    expect((await report([source(measured(undefined, 0, 10 * HOUR, [asleep]), { prices: usd })])).total).toEqual({
      environmentHours: 10,
      coreHours: 0,
      memoryGiBHours: 0,
      storageGiBHours: 730,
      cost: { USD: 0.1 },
      saved: { coreHours: 10, memoryGiBHours: 10, cost: { USD: 0.34 } },
    });
  });

  it("shows time that nobody measured, a damaged day included, but not the minute that is being measured", async () => {
    const day = measured(tenHours, 11 * HOUR, 12 * HOUR, readings);
    const objects = [stored(day), { ...stored(day, "2030-01-30"), binaryData: {} }];
    const at = (seconds: number) =>
      report([source(day, { objects })], { since: "2030-01-29", now: (MIDNIGHT + seconds) * 1000 });
    expect((await at(12 * HOUR + 59)).days.map(({ notMeasuredHours }) => notMeasuredHours)).toEqual([24, 24, 1]);
    expect(usageCaveats(await at(14 * HOUR))).toEqual([expect.stringMatching(/^Not measured: 2 days and 3 hours,/)]);
  });

  it("never adds one currency to another, and says which clusters it lacks figures or prices of", async () => {
    const free = { memoryGiBHour: 0, storageGiBMonth: 0 };
    const mixed = await report([
      source(tenHours, { name: "default", prices: { ...free, currency: "USD", coreHour: 1 } }),
      source(tenHours, { name: "eu", prices: { ...free, currency: "EUR", coreHour: 2 }, totals: "lastKnown" }),
      source(tenHours, { name: "lab" }),
      source(tenHours, { name: "us", prices: usd, objects: [], totals: "missing" }),
    ]);
    expect(mixed.total).toMatchObject({ coreHours: 90, cost: { USD: 30, EUR: 60 } });
    expect(formatMoney(mixed.total.cost!)).toBe("€60 and $30");
    expect(usageCaveats(mixed).join(" ")).toMatch(
      /leave out us,.* eu are as last known.*14 hours in eu.*Money leaves out lab/,
    );
    expect(measuresOf(mixed.total).slice(0, 2)).toMatchObject([{ label: "EUR" }, { label: "USD" }]);
  });

  it("is charted with the small groups as one, and by month over a long time", async () => {
    const day = measured(
      undefined,
      0,
      HOUR,
      [..."abcdefghi"].map((project) => running(project)),
    );
    const year = await report([source(day)], { since: "2029-01-01" });
    expect(seriesOf(year).map(({ title }) => title)).toEqual([..."abcdef", "(others)"]);
    const { bars } = barsOf(year, measuresOf(year.total)[0]!);
    expect([bars.length, bars.at(-1)]).toMatchObject([13, { label: "Jan 2030", amounts: [1, 1, 1, 1, 1, 1, 3] }]);
  });

  it("is exported with people's text as text, and a row for the time that was not measured", async () => {
    const day = measured(undefined, 0, HOUR, [running("shop", '=cmd("a,b")')]);
    const [heading, ...rows] = usageCsv(await report([source(day, { prices: usd })], { by: "owner" })).split("\r\n");
    expect(heading).toMatch(
      /^\ufeffdate,owner,environmentHours,.*,estimatedCostUSD,estimatedSavingUSD,notMeasuredHours$/,
    );
    expect(rows).toEqual([
      `${DATE},"'=cmd(""a,b"")",1,1,2,10,0,0,0.03937,0,`,
      `${DATE},"(not measured)",,,,,,,,,22.999722`,
      "",
    ]);
  });
});

describe("money", () => {
  it.each([
    [41.2, "$41"],
    [1234.5, "$1,235"],
    [0.346, "$0.35"],
    [0.00123, "$0.0012"],
    [0, "$0"],
  ])("%d reads %s", (USD, text) => expect(formatMoney({ USD })).toBe(text));

  it("is in a review's summary only with prices", () => {
    const requested = { cpu: 1500, memory: 2 * GIB, storage: 25 * GIB };
    const item = { stamp: "", deletes: [], requested } as unknown as Reviewed;
    const priced = { ...item, ...monthlyCostOf(requested, usd) };
    expect(describeReview("teardown", [priced])).toContain("That frees about $41 a month, an estimate from requests");
    expect(describeReview("teardown", [priced, item])).toContain("about $41 a month where prices are set");
    expect(describeReview("teardown", [item])).toContain("That frees 1.5 cores,");
  });

  it.each([
    { coreHour: "-1" },
    { coreHour: "0,03" },
    { coreHour: "$1" },
    { coreHour: "1e999" },
    { coreHour: undefined },
    { currency: "$" },
  ])("is refused for prices with %o", (fault) => {
    const prices = { currency: "usd", coreHour: ".03", memoryGiBHour: "4e-3", storageGiBMonth: "0.1" };
    expect(PricesConfig.parse(prices)).toEqual(usd);
    expect(PricesConfig.safeParse({ ...prices, ...fault }).success).toBe(false);
  });
});

describe("a pod in the index requests", () => {
  const cpu = (amount: string, list = "requests") => ({ resources: { [list]: { cpu: amount } } });
  const sidecar = { ...cpu("100m"), restartPolicy: "Always" };
  it.each([
    [
      "an init container with the sidecars before it",
      { initContainers: [sidecar, cpu("1"), sidecar], containers: [cpu("0.2")] },
      1100,
    ],
    ["what it asks for as a whole, in place of its containers", { ...cpu("2"), containers: [cpu("1")] }, 2000],
    ["its own limit, if no container asks", { ...cpu("2", "limits"), containers: [{}] }, 2000],
    ["its containers' requests before its own limit", { ...cpu("2", "limits"), containers: [cpu("1")] }, 1000],
    ["its runtime's overhead too", { overhead: { cpu: "250m" }, containers: [cpu("5e-1")] }, 750],
    [
      "nothing for a request of 0 beside a limit",
      { containers: [{ resources: { requests: { cpu: "0" }, limits: { cpu: "1" } } }] },
      0,
    ],
  ])("%s", (_, spec, millicores) => {
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "web" }, spec };
    expect(requestedBy(trim(pod)).cpu).toBe(millicores);
    expect(requestedBy(trim({ ...pod, status: { phase: "Succeeded" } })).cpu).toBe(0);
  });
});
