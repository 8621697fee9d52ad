import type { AutomaticAction, Observed, Rule, Rules } from "./rules/action";
import { branchAction } from "./rules/branch";
import type { BranchFacts } from "./rules/branch-facts";
import { expire, forgetTombstone, retryExpiry, sleepAfterExpiry, warnOfExpiry } from "./rules/expiry";
import {
  askChecks,
  closeUnfollowed,
  restoreAfterCopy,
  resumeInterrupted,
  runDueTests,
  settleDeletion,
} from "./rules/operation";
import { redoSleepOrWake, sleepOnSchedule, sleepWhenUnused, wakeOnSchedule } from "./rules/sleep";

/** An operation that is open comes to its end before anything else starts. */
const beforeBranch: Rule[] = [resumeInterrupted, closeUnfollowed, retryExpiry, settleDeletion, runDueTests];
/** A push comes before these, since it renews the lifetime and wakes the environment. */
const afterBranch: Rule[] = [
  restoreAfterCopy,
  expire,
  sleepAfterExpiry,
  redoSleepOrWake,
  sleepOnSchedule,
  sleepWhenUnused,
  wakeOnSchedule,
  warnOfExpiry,
  forgetTombstone,
  // It stays due for as long as a check fails, so it must not come before another.
  askChecks,
];

/**
 * What should happen to an environment next, and when: the first action that is due, or else the one that falls due
 * first. With no record it decides on a launch. It is pure, so a server that was down catches up.
 */
export function nextAction(
  record: Observed | undefined,
  branch: BranchFacts | undefined,
  rules: Rules,
  now: number,
): AutomaticAction {
  const ask = (list: Rule[]): AutomaticAction[] =>
    record ? list.flatMap((rule) => rule(record, rules, now) ?? []) : [];
  const actions = [...ask(beforeBranch), ...(branch ? [branchAction(record?.head, branch)] : []), ...ask(afterBranch)];
  const earliest = Math.min(...actions.map(({ at }) => at));
  return (
    actions.find(({ at }) => at <= Math.max(now, earliest)) ?? { type: "none", why: "Nothing is due.", at: Infinity }
  );
}
