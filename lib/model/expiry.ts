import { z } from "zod";
import { Brake, Removable } from "./brake";
import { Duration, parseDuration } from "./duration";
import { isHeld, type Holdable } from "./held";
import { Hold, Pin } from "./hold";
import { ConditionalRequest } from "./preconditions";
import { Problem } from "./problem";

/** The reason that expiry gives for what it does. */
export const EXPIRED = "Expired";

/** The gate stores an environment's use at most this often. */
export const OPENED_WRITE_MS = 60_000;
/** For this long after such a write there may be use that is not stored yet, so it neither expires nor counts as idle. */
export const OPENED_GRACE_MS = OPENED_WRITE_MS + 15_000;

export const ExtendRequest = ConditionalRequest.extend({
  by: Duration.optional().describe("Added to the time that is left. Without it, the whole lifetime starts again"),
});
export type ExtendRequest = z.infer<typeof ExtendRequest>;

/** The result of `extend`, `hold` and `release`. */
export const Lifetime = z.object({
  name: z.string(),
  expiresAt: z.string().nullable(),
  hold: Hold.nullable(),
  pin: Pin.nullable(),
  sleeping: z.boolean(),
});
export type Lifetime = z.infer<typeof Lifetime>;

/** An environment whose end is near. */
export const Ending = Removable.omit({ reason: true }).extend({
  /** Its expiry, or the end of a hold that outlasts that, or the end of its last sleep. */
  endsAt: z.string(),
  /** It has expired, and sleeps because it has volumes. */
  expired: z.boolean(),
});
export type Ending = z.infer<typeof Ending>;

export const ExpiryOverview = z.object({
  brake: Brake.nullable(),
  /** Soonest first. */
  ending: z.array(Ending),
});
export type ExpiryOverview = z.infer<typeof ExpiryOverview>;

export const PassRequest = z.strictObject({
  dryRun: z.boolean().optional(),
});
export type PassRequest = z.infer<typeof PassRequest>;

export const PassItem = z.object({
  name: z.string(),
  cluster: z.string().optional(),
  action: z.enum(["warn", "sleep", "wake", "teardown"]),
  /** `planned` is a dry run's. `started` is a teardown that the cluster has yet to finish. */
  outcome: z.enum(["planned", "done", "started", "skipped", "failed"]),
  detail: z.string(),
  problems: z.array(Problem),
});
export type PassItem = z.infer<typeof PassItem>;

export const PassResult = z.object({
  items: z.array(PassItem),
  brake: Brake.nullable(),
  /** The clusters that were left out because they cannot be reached, if there are any. */
  warnings: z.array(Problem).optional(),
});
export type PassResult = z.infer<typeof PassResult>;

/** Whether the environment is past its expiry and has no hold. */
export function isExpired(environment: Holdable & { expiresAt: string | null }, now: number): boolean {
  return Date.parse(environment.expiresAt ?? "") <= now && !isHeld(environment, now);
}

/** The expiry after a whole lifetime starts again. It never takes back an extension. */
export function renewedExpiry(
  { ttl, expiresAt }: { ttl: string | null; expiresAt: string | null },
  now: number,
): string | null {
  if (ttl === null) return expiresAt;
  return new Date(Math.max(now + parseDuration(ttl), Date.parse(expiresAt ?? "") || 0)).toISOString();
}

/** When it was last deployed or woken, or its link was last opened. */
export function lastUse(head: { usedAt?: string; renewedAt?: string; deployedAt: string }): number {
  const { deployedAt, renewedAt = deployedAt, usedAt = renewedAt } = head;
  return Math.max(Date.parse(renewedAt), Date.parse(usedAt));
}
