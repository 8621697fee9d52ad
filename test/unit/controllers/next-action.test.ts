import { expect, test } from "vitest";
import { nextAction } from "@/lib/controllers/next-action";
import type { Observed, Rules } from "@/lib/controllers/rules/action";
import type { BranchFacts } from "@/lib/controllers/rules/branch-facts";
import { ExpiryConfig } from "@/lib/config/expiry";
import { ForgeConfig } from "@/lib/config/forge";
import { problem } from "@/lib/model/problem";
import { blankNote } from "@/lib/store/branch-note";
import type { RecordHead } from "@/lib/store/record";
import { head, operation } from "@/test/unit/live/heads";

const HOUR = 36e5;
const now = Date.parse("2030-01-07T08:00:00Z");
const at = (hours: number) => new Date(now + hours * HOUR).toISOString();

const server: Rules = { supervising: true, expiry: ExpiryConfig.parse({ webhookEnv: "HOOK" }) };
const idleFor4h = { timetable: { after: "4h", sleptAt: -Infinity, wokeAt: -Infinity } };
const night = { timetable: { sleptAt: now - HOUR, wokeAt: now - 12 * HOUR } };
const cron = { supervising: false };

const pin = { by: "tester", reason: "Testing", since: at(-9) };
const heldFor = (hours: number) => ({ hold: { ...pin, until: at(hours) } });
const expires = (hours: number) => ({ ttl: "3d", expiresAt: at(hours) });
const last = (changes: Parameters<typeof operation>[0]) => ({
  operations: [operation({ startedAt: at(-0.5), ...changes })],
});
const following = last({ steps: [{ name: "follow", state: "running", detail: "" }] });
const deleting = (changes: Parameters<typeof operation>[0]) => ({
  intent: "deleting" as const,
  ...last({ type: "teardown", ...changes }),
});
const stopped = [problem({ code: "interrupted", message: "", fix: "" })];
const pushed = { tip: "new" };
const gone = { tip: undefined, gone: true };

interface Fixture extends Omit<Observed, "head"> {
  record?: Partial<RecordHead>;
  branch?: Partial<BranchFacts>;
  rules?: Rules;
}

/** Each row ends with the action, and the hours until it is due. */
test.each<[string, Fixture, string, number]>([
  ["nothing, with no lifetime and no rules", {}, "none", Infinity],
  [
    "a clone's source put back, also by cron",
    { record: { copying: { to: "copy", namespaces: [] } }, rules: cron },
    "restore",
    0,
  ],
  ["a check, once the workloads are ready", { awaitsChecks: true }, "check", 0],
  ["but the end first, however long it fails", { record: expires(-5), awaitsChecks: true }, "expire", -5],
  [
    "the tests, once a deploy is ready",
    { record: { tests: { automatic: true }, ...last({ outcome: "ready" }) }, status: "ready" },
    "test",
    0,
  ],
  [
    "and not again when they have failed",
    { record: { tests: { automatic: true, outcome: "failed" }, ...last({ outcome: "ready" }) }, status: "ready" },
    "none",
    Infinity,
  ],
  ["a warning, a day before the end", { record: expires(30) }, "warn", 6],
  ["the end, once its owner is warned", { record: { ...expires(5), warnedOf: at(5) } }, "expire", 5],
  ["an end that was missed", { record: expires(-5) }, "expire", -5],
  [
    "the end of a hold, after the lifetime's",
    { record: { ...expires(-5), ...heldFor(2), warnedOf: at(2) } },
    "expire",
    2,
  ],
  ["a last sleep that did not begin", { record: { ...expires(-1), grace: { of: at(-1), until: at(23) } } }, "sleep", 0],
  ["sleep when it is unused, before a later end", { record: expires(60), rules: idleFor4h }, "sleep", 3],
  [
    "no sleep while there may be use that the gate has yet to store",
    {
      record: { opened: { at: at(-0.01), writtenAt: at(0) } },
      rules: { timetable: { ...idleFor4h.timetable, after: "1s" } },
    },
    "sleep",
    75 / 3600,
  ],
  [
    "the schedule's sleep only once a tester's latest requests can have been stored",
    { record: { opened: { at: at(-1.01), writtenAt: at(0) } }, rules: night },
    "sleep",
    75 / 3600,
  ],
  ["sleep after a hold", { record: heldFor(6), rules: idleFor4h }, "sleep", 6],
  ["nothing for a pin", { record: { ...expires(-5), pin }, rules: idleFor4h }, "none", Infinity],
  ["no sleep during a rollout", { status: "deploying", rules: night }, "none", Infinity],
  ["the end and not sleep, when both are due", { record: expires(-1), rules: night }, "expire", -1],

  ["a deploy of a push", { branch: pushed }, "deploy", 0],
  ["a push renews what has expired", { record: expires(-1), branch: pushed }, "deploy", 0],
  ["a push comes before the night", { branch: pushed, rules: night }, "deploy", 0],
  ["a hold keeps a push away", { record: heldFor(2), branch: pushed }, "none", Infinity],
  ["a pin lets a push through", { record: { pin }, branch: pushed }, "deploy", 0],
  ["a teardown for a deleted branch", { branch: gone }, "teardown", 0],
  ["a pin outlasts its branch", { record: { pin }, branch: gone }, "none", Infinity],
  ["the end, when the branch calls for nothing", { record: expires(-1), branch: {} }, "expire", -1],

  ["nothing for an operation that is alive", { record: last({}), status: "deploying" }, "none", Infinity],
  ["a deploy that was left half done is resumed", { record: last({}), interrupted: true, branch: pushed }, "resume", 0],
  ["not by a cron job", { record: last({}), interrupted: true, rules: cron }, "none", Infinity],
  [
    "which does a sleep again",
    { record: last({ type: "sleep" }), interrupted: true, rules: { ...cron, ...night } },
    "sleep",
    0,
  ],
  [
    "and a last sleep, with no sleep rules",
    {
      record: {
        ...last({ type: "sleep" }),
        intent: "sleeping",
        sleep: { since: at(-1), cause: "expiry", by: "offshoot", failure: [] },
      },
      interrupted: true,
      rules: cron,
    },
    "sleep",
    0,
  ],
  ["a rollout gets its verdict before it sleeps", { record: following, rules: night }, "close", 0],
  ["so does one that nobody followed", { record: last({ outcome: "applied", endedAt: at(-0.1) }) }, "close", 0],
  ["unless that was long ago", { record: last({ outcome: "applied", endedAt: at(-2) }) }, "none", Infinity],

  ["a teardown is seen to its end", { record: deleting({ outcome: "applied" }) }, "settle", 0],
  ["not while it writes", { record: { ...expires(-1), ...deleting({}) } }, "none", Infinity],
  [
    "a cron job finishes the teardown of what had expired",
    { record: { ...expires(-1), ...deleting({}) }, interrupted: true, rules: cron },
    "expire",
    0,
  ],
  [
    "and no other, whatever its reason says",
    { record: { ...expires(-0.1), ...deleting({ reason: "Expired" }) }, interrupted: true, rules: cron },
    "settle",
    0,
  ],
  [
    "a server does so once it is closed",
    { record: { ...expires(-1), ...deleting({ outcome: "failed", problems: stopped }) } },
    "expire",
    0,
  ],
  [
    "one that was refused is not tried again at once",
    { record: { ...expires(-1), ...deleting({ outcome: "failed" }) } },
    "settle",
    0,
  ],
  [
    "but after an hour",
    { record: { ...expires(-2), ...deleting({ outcome: "failed", startedAt: at(-1) }) } },
    "expire",
    0,
  ],
  [
    "a tombstone goes after 30 days",
    { record: { ...expires(-5), intent: "deleted", ...last({ outcome: "deleted", endedAt: at(-24) }) } },
    "forget",
    29 * 24,
  ],
])("%s", (_name, { record, branch, rules, ...observed }, type, hours) => {
  const usual = { project: "shop", branch: "b", commit: "old", uploaded: false, deployedAt: at(-1) };
  const environment = head({ ...usual, ...last({ outcome: "ready" }), ...record });
  const facts = branch && {
    config: ForgeConfig.parse({ type: "git" }),
    name: environment.name,
    note: { ...blankNote("shop", "b"), kind: "branch" as const },
    records: [environment],
    tip: "old",
    gone: false,
    hinted: false,
    now,
    ...branch,
  };
  const action = nextAction({ head: environment, status: "ready", ...observed }, facts, { ...server, ...rules }, now);
  expect([action.type, (action.at - now) / HOUR]).toEqual([type, hours]);
});
