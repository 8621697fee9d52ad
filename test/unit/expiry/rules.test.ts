import { describe, expect, test } from "vitest";
import { whyUnusual } from "@/lib/controllers/environments/expiry-brake";
import { nextAction } from "@/lib/controllers/next-action";
import { endingOf } from "@/lib/controllers/rules/expiry";
import { renewedExpiry } from "@/lib/model/expiry";
import { ExpiryConfig } from "@/lib/config/expiry";
import type { RecordHead } from "@/lib/store/record";
import { head } from "@/test/unit/live/heads";

const HOUR = 36e5;
const now = Date.parse("2030-01-07T08:00:00Z");
const at = (hours: number) => new Date(now + hours * HOUR).toISOString();
const config = ExpiryConfig.parse({});
const pin = { by: "tester", reason: "Testing", since: at(-9) };
const lived = (hours: number, rest: Partial<RecordHead> = {}) => head({ ttl: "3d", expiresAt: at(hours), ...rest });

test.each([
  ["its time is up", lived(0), true],
  ["it has time left", lived(0.001), false],
  ["it has no lifetime", head(), false],
  ["it has no lifetime, and its hold has ended", head({ hold: { ...pin, until: at(-1) } }), false],
  ["it is held", lived(-5, { hold: { ...pin, until: at(1) } }), false],
  ["its hold has ended", lived(-5, { hold: { ...pin, until: at(-1) } }), true],
  ["it is pinned", lived(-5, { pin }), false],
  ["it sleeps its last day", lived(-5, { grace: { of: at(-5), until: at(1) } }), false],
  ["its last day is over", lived(-25, { grace: { of: at(-25), until: at(-1) } }), true],
  ["it was extended during its last day", lived(5, { grace: { of: at(-25), until: at(-1) } }), false],
  ["it is being torn down", lived(-5, { intent: "deleting" }), false],
])("whether an environment is due when %s", (_when, record, due) => {
  const { type, at } = nextAction({ head: record }, undefined, { expiry: config }, now);
  expect(type === "expire" && at <= now).toBe(due);
});

test("a renewal never takes back an extension", () => {
  expect(renewedExpiry(lived(1), now)).toBe(at(72));
  expect(renewedExpiry(lived(200), now)).toBe(at(200));
  expect(renewedExpiry(head(), now)).toBeNull();
});

test.each([
  ["a day before", lived(24), at(24)],
  ["not earlier", lived(25), undefined],
  ["not at the launch of a short lifetime", lived(3, { ttl: "4h" }), undefined],
  ["at the half of a short lifetime", lived(2, { ttl: "4h" }), at(2)],
  ["of the end of a hold that outlasts the lifetime", lived(-5, { hold: { ...pin, until: at(3) } }), at(3)],
  ["of the end of the last sleep", lived(-1, { ttl: "1h", grace: { of: at(-1), until: at(23) } }), at(23)],
  ["never of a pinned one", lived(1, { pin }), undefined],
])("an owner is warned %s", (_when, record, endsAt) => {
  expect(endingOf(record, now, config)?.endsAt).toBe(endsAt);
});

describe("the brake", () => {
  const many = (length: number, make: (index: number) => RecordHead) => Array.from({ length }, (_, i) => make(i));
  const verdict = (due: RecordHead[], total: number, aheadHours = 0) =>
    whyUnusual(due, { total, now, clusterTime: async () => now - aheadHours * HOUR }, config.brake);
  const weekend = many(60, (index) => lived(-index));
  const together = many(10, () => lived(-0.1));

  test("lets a small installation lose everything at once", async () => {
    expect(await verdict(together.slice(1), 9)).toBeUndefined();
  });
  test("lets a weekend's backlog go", async () => {
    expect(await verdict(weekend, 62)).toBeUndefined();
  });
  test("lets last sleeps end together that began together", async () => {
    const sleepers = many(20, () => lived(-25, { grace: { of: at(-25), until: at(0) } }));
    expect(await verdict(sleepers, 20)).toBeUndefined();
  });
  test("stops more than half that expire together", async () => {
    expect(await verdict(together, 20)).toBeUndefined();
    expect(await verdict(together, 19)).toBe("10 of 19 environments expired within one hour.");
  });
  test("stops a backlog that only a clock ahead of the cluster's makes, also a small one", async () => {
    expect(await verdict(weekend, 62, 60)).toContain("ahead of the cluster's");
    expect(await verdict(weekend.slice(0, 3), 4, 60)).toContain("ahead of the cluster's");
  });
  test("stops a backlog that is too old, as when every clock is wrong", async () => {
    const old = many(60, (index) => lived(-50 - index));
    expect(await verdict(old, 62)).toContain("more than 4 days");
  });
});

test("offshoot.yaml turns a step off with 0, and never repeats a webhook's address", () => {
  expect(ExpiryConfig.parse({ keepVolumes: "0", warnBefore: "2h", brake: { share: "80%" } })).toEqual({
    keepVolumes: 0,
    warnBefore: 2 * HOUR,
    brake: { atLeast: 10, share: 0.8 },
  });
  const written = { webhookEnv: "https://hooks.example.com/secret", keepVolumes: "soon", brake: { share: "0.5" } };
  const { issues } = ExpiryConfig.safeParse(written).error!;
  expect(issues.map(({ path }) => path.join("."))).toEqual(["keepVolumes", "webhookEnv", "brake.share"]);
  expect(issues.map(({ message }) => message).join()).not.toContain("secret");
});
