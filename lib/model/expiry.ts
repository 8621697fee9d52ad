import { z } from "zod";
import { Duration, parseDuration } from "./duration";
import { isHeld, type Holdable } from "./hold";

export const ExtendRequest = z.strictObject({
  by: Duration.optional().describe("Added to the time that is left. Without it, the whole lifetime starts again"),
});
export type ExtendRequest = z.infer<typeof ExtendRequest>;

/** Its time is up, and nothing holds it. */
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
