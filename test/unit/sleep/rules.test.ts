import { describe, expect, test } from "vitest";
import { nextAction } from "@/lib/controllers/next-action";
import { timetableOf } from "@/lib/controllers/rules/sleep";
import { lastTime } from "@/lib/config/schedule";
import { head } from "../live/heads";
import { load, refusal } from "../projects/fixtures";

describe("a schedule", () => {
  test.each([
    ["19:00", "Europe/Berlin", "2027-01-12T18:00:00Z", "2027-01-12T18:00"],
    ["19:00", "Europe/Berlin", "2027-01-12T17:59:59Z", "2027-01-11T18:00"],
    ["19:00", "Europe/Berlin", "2027-07-13T18:00:00Z", "2027-07-13T17:00"],
    ["Mon-Fri 7:30", "Asia/Kolkata", "2027-01-17T12:00:00Z", "2027-01-15T02:00"],
    ["sat, sun 08:00", "UTC", "2027-01-13T12:00:00Z", "2027-01-10T08:00"],
    ["Sat-Sun 08:00", "UTC", "2027-01-13T12:00:00Z", "2027-01-10T08:00"],
    ["0 19 * * 1-5", "America/New_York", "2027-01-18T01:00:00Z", "2027-01-16T00:00"],
    ["0 0 24 12 *", "UTC", "2027-11-01T00:00:00Z", "2026-12-24T00:00"],
    // The clocks skip this time, and then show it twice.
    ["02:30", "Europe/Berlin", "2027-03-28T05:00:00Z", "2027-03-28T01:00"],
    ["02:30", "Europe/Berlin", "2027-10-31T00:35:00Z", "2027-10-31T00:30"],
    ["02:30", "Europe/Berlin", "2027-10-31T01:35:00Z", "2027-10-31T00:30"],
    ["02:30", "Europe/Berlin", "2027-10-31T02:20:00Z", "2027-10-31T00:30"],
  ])("%s in %s, seen at %s, last came round at %s UTC", (when, zone, now, expected) => {
    expect(new Date(lastTime(when, zone, Date.parse(now))!).toISOString().slice(0, 16)).toBe(expected);
  });
});

describe("what is due", () => {
  const config = { after: "8h", at: "Mon-Fri 19:00", wakeAt: "Mon-Fri 07:00", timeZone: "UTC" };
  const days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
  const at = (text: string) => `2027-01-${11 + days.indexOf(text.slice(0, 3))}T${text.slice(4)}:00.000Z`;
  const used = (time: string) => ({ usedAt: at(time), deployedAt: at("Mon 08:00") });
  const slept = (cause: string, time: string) => ({ intent: "sleeping", sleep: { cause, since: at(time) } });
  const held = { hold: { until: at("Sun 23:00") } };
  function dueAt(time: string, rules: Parameters<typeof timetableOf>[0], facts: object) {
    const now = Date.parse(at(time));
    const action = nextAction(
      { head: head(facts), status: "ready" },
      undefined,
      { timetable: timetableOf(rules, now) },
      now,
    );
    return action.at > now ? undefined : action.type === "sleep" ? action.cause : action.type;
  }

  test.each<[string, object, string, string | undefined]>([
    ["nothing in the day", used("Tue 12:00"), "Tue 18:59", undefined],
    ["sleep in the evening", used("Tue 18:00"), "Tue 19:00", "schedule"],
    ["sleep that was missed", used("Fri 18:00"), "Sun 03:00", "schedule"],
    ["nothing for what a person woke at night", used("Tue 19:01"), "Tue 23:00", undefined],
    ["sleep once that is unused", used("Tue 19:01"), "Wed 03:01", "unused"],
    ["sleep for what a push woke", { ...used("Tue 12:00"), deployedAt: at("Tue 22:00") }, "Tue 22:05", "schedule"],
    ["nothing soon after a push", { ...used("Tue 07:00"), deployedAt: at("Tue 14:00") }, "Tue 16:00", undefined],
    ["nothing while it is held", { ...used("Tue 08:00"), ...held }, "Tue 20:00", undefined],
    ["nothing while it is pinned", { ...used("Tue 08:00"), pin: {} }, "Tue 20:00", undefined],
    ["no sleep on its way out", { ...used("Tue 08:00"), intent: "deleting" }, "Tue 20:00", "settle"],
    ["a wake in the morning", slept("schedule", "Tue 19:00"), "Wed 07:00", "wake"],
    ["a wake that was missed", slept("schedule", "Tue 19:00"), "Thu 15:00", "wake"],
    ["no wake at the weekend", slept("schedule", "Fri 19:00"), "Sat 08:00", undefined],
    ["no wake after a person's sleep", slept("person", "Tue 18:00"), "Wed 08:00", undefined],
    ["no wake of what is unused", slept("unused", "Tue 18:00"), "Wed 08:00", undefined],
    ["no wake once expired", { ...slept("schedule", "Tue 19:00"), expiresAt: at("Wed 02:00") }, "Wed 08:00", undefined],
  ])("%s", (_name, facts, now, expected) => {
    expect(dueAt(now, config, { ...used("Mon 08:00"), ...facts })).toBe(expected);
  });

  test("with no time to wake, what a push launches stays up until the evening", () => {
    const due = (now: string) => dueAt(now, { at: "19:00", timeZone: "UTC" }, { deployedAt: at("Tue 10:00") });
    expect([due("Tue 10:05"), due("Tue 19:00")]).toEqual([undefined, "schedule"]);
  });
});

describe("offshoot.yaml", () => {
  const project = (line: string) => `projects:\n  shop:\n    source: {directory: .}\n    ${line}\n`;

  test.each([
    ["sleep: {at: 19:00}", "sleep.at needs a time zone"],
    ["sleep: {at: 25:00, timeZone: UTC}", "not a time that comes round"],
    ["sleep: {at: Weekdays 19:00, timeZone: UTC}", "not a time that comes round"],
    ["sleep: {at: 0 0 31 2 *, timeZone: UTC}", "not a time that comes round"],
    ["sleep: {at: '2099-01-01T19:00:00', timeZone: UTC}", "not a time that comes round"],
    ["sleep: {at: 19:00, timeZone: Berlin}", "not a time zone's name"],
    ["sleep: {wakeAt: 07:00, timeZone: UTC}", "wakes only what the schedule put to sleep"],
    ["sleep: {after: soon}", "not a duration"],
    ["caps: {perPerson: -1}", "not a whole number"],
    ["policies: {resourceQuota: {hard: {memory: 8GB}}}", "not a quantity"],
    ["policies: {networkPolicy: {ingress: [{form: []}]}}", "ingress.0.form is not a key"],
    ["namespace: review\n    policies: {networkPolicy: {}}", "namespace that environments share"],
  ])("refuses %s", async (line, message) => {
    const { problems } = await refusal(load(project(line)));
    expect(problems.map((found) => found.message)).toEqual([expect.stringContaining(message)]);
  });
});
