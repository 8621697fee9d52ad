import { parseDuration } from "@/lib/model/duration";
import { EXPIRED, isExpired, type Ending } from "@/lib/model/expiry";
import { heldUntil } from "@/lib/model/held";
import { isWriting } from "@/lib/model/writing";
import type { ExpiryConfig } from "@/lib/config/expiry";
import { isLive, stoppedTeardown, type RecordHead } from "@/lib/store/record";
import type { Rule } from "./action";

const RETRY_MS = parseDuration("1h");
const TOMBSTONE_MS = parseDuration("30d");

/** The last sleep of an environment that has expired. A renewal ends it, by changing the expiry. */
export function graceOf({ grace, expiresAt }: RecordHead): RecordHead["grace"] {
  return grace?.of === expiresAt ? grace : undefined;
}

/** When its lifetime, its last sleep and any hold have all ended. */
export function endOf(head: RecordHead): number {
  const end = graceOf(head)?.until ?? head.expiresAt;
  return end === null ? Infinity : Math.max(Date.parse(end), heldUntil(head));
}

/** A short lifetime is warned of at its half, or its owner would hear of the end with the launch. */
function warningOf(head: RecordHead, now: number, config: ExpiryConfig): { ending: Ending; at: number } | undefined {
  const end = endOf(head);
  if (!isLive(head) || config.warnBefore === 0 || end <= now || end === Infinity) return undefined;
  const { name, project, branch, owner, ttl } = head;
  const expired = graceOf(head) !== undefined;
  const at = expired ? now : end - Math.min(config.warnBefore, ttl ? parseDuration(ttl) / 2 : Infinity);
  return { at, ending: { name, project, branch, owner, endsAt: new Date(end).toISOString(), expired } };
}

/** The environment's end, once it is near enough to warn of. */
export function endingOf(head: RecordHead, now: number, config: ExpiryConfig): Ending | undefined {
  const warning = warningOf(head, now, config);
  return warning && warning.at <= now ? warning.ending : undefined;
}

/** A teardown that waits for a person has passed the brake, and must not set it off by staying due. */
export const expire: Rule = ({ head }, { expiry }) =>
  expiry && isLive(head) && endOf(head) < Infinity
    ? { type: "expire", passedBrake: stoppedTeardown(head) !== undefined, at: endOf(head) }
    : undefined;

/** Its last sleep has begun, and the process that began it did not get as far as stopping it. */
export const sleepAfterExpiry: Rule = ({ head }, { expiry }, now) =>
  expiry && head.intent === "running" && graceOf(head) && isExpired(head, now)
    ? { type: "sleep", cause: "expiry", reason: EXPIRED, at: now }
    : undefined;

/** The teardown of what had expired did not get through its writes. One that was refused is tried again each hour. */
export const retryExpiry: Rule = ({ head, interrupted }, { expiry }, now) => {
  const [last] = head.operations;
  if (!expiry || head.intent !== "deleting" || last?.type !== "teardown") return undefined;
  const startedAt = Date.parse(last.startedAt);
  if (endOf(head) > startedAt) return undefined;
  const retry = { type: "expire", passedBrake: true } as const;
  if (isWriting(last)) return interrupted ? { ...retry, at: now } : undefined;
  if (last.outcome !== "failed" || last.steps.some(({ name }) => name === "follow")) return undefined;
  return { ...retry, at: last.problems[0]?.code === "interrupted" ? now : startedAt + RETRY_MS };
};

export const warnOfExpiry: Rule = ({ head }, { expiry }, now) => {
  const warning = expiry?.webhookEnv === undefined ? undefined : warningOf(head, now, expiry);
  return warning && warning.ending.endsAt !== head.warnedOf ? { type: "warn", ...warning } : undefined;
};

/** Otherwise every branch that ever had an environment would leave a tombstone for good. */
export const forgetTombstone: Rule = ({ head: { intent, operations } }, { expiry }) => {
  const endedAt = expiry && intent === "deleted" ? operations[0]?.endedAt : undefined;
  return endedAt === undefined ? undefined : { type: "forget", at: Date.parse(endedAt) + TOMBSTONE_MS };
};
