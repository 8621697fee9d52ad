import { isRollingOut, writingOperation } from "@/lib/live/status";
import { askedIn } from "@/lib/rollout/checks";
import { testsStateOf } from "@/lib/store/tests";
import type { Rule } from "./action";

/** A follower that is alive stores its own outcome well within this time. */
const FOLLOWER_MS = 10_000;

export const resumeInterrupted: Rule = ({ interrupted }, { supervising }, now) =>
  supervising && interrupted ? { type: "resume", at: now } : undefined;

/** A clone starts its source again by itself, unless its process dies. Only the source's Lease tells which it is. */
export const restoreAfterCopy: Rule = ({ head }, _rules, now) =>
  head.copying ? { type: "restore", at: now, delayMs: 2000 } : undefined;

/** Gives the rollout's verdict to an operation whose follower has died, or that nobody followed and that is recent. */
export const closeUnfollowed: Rule = (observed, { supervising }, now) => {
  const { head } = observed;
  const [operation] = head.operations;
  if (!supervising || head.intent !== "running" || writingOperation(head)) return undefined;
  const { timeoutMs, waitForImageMs } = head.rollout.policy;
  const isRecent = now - Date.parse(operation?.endedAt ?? "") < timeoutMs + waitForImageMs + FOLLOWER_MS;
  if (operation?.outcome !== "running" && !(operation?.outcome === "applied" && isRecent)) return undefined;
  const { status: outcome } = observed;
  return outcome === "ready" || outcome === "failed"
    ? { type: "close", outcome, at: now, delayMs: FOLLOWER_MS }
    : undefined;
};

/** A finalizer may hold a teardown for days, so the longer it has taken, the less often it is checked. */
export const settleDeletion: Rule = ({ head, interrupted }, _rules, now) => {
  if (head.intent !== "deleting" || (writingOperation(head) && !interrupted)) return undefined;
  const ageMs = now - Date.parse(head.operations[0]?.startedAt ?? head.deployedAt);
  return { type: "settle", at: now, delayMs: Math.min(Math.max(ageMs / 10, 1000), 30_000) };
};

/** Asks the checks that nobody follows. One that has failed may yet pass, and is asked less often as it ages. */
export const askChecks: Rule = ({ head, awaitsChecks }, { supervising }, now) => {
  if (!supervising || !awaitsChecks || !isRollingOut(head)) return undefined;
  const ageMs = now - (Date.parse(askedIn(head.rollout)?.since ?? "") || now);
  return { type: "check", at: now, delayMs: Math.min(Math.max(ageMs / 20, 2000), 300_000) };
};

/** Whoever waits for the deploy starts its tests, and is given a moment to do so. */
export const runDueTests: Rule = (observed, { supervising }, now) => {
  const { tests, operations } = observed.head;
  if (!supervising || !tests || testsStateOf(tests) !== "due" || operations[0]?.outcome === "running") return undefined;
  return observed.status === "ready" ? { type: "test", at: now, delayMs: 2000 } : undefined;
};
