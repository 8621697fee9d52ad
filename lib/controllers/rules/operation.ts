import { writingOperation } from "@/lib/live/status";
import type { Rule } from "./action";

/** A follower that is alive stores its own outcome well within this time. */
const FOLLOWER_MS = 10_000;

export const resumeInterrupted: Rule = ({ interrupted }, { supervising }, now) =>
  supervising && interrupted ? { type: "resume", at: now } : undefined;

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
