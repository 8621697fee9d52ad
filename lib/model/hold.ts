import { z } from "zod";
import { Duration } from "./duration";
import { ConditionalRequest } from "./preconditions";

/** Keeps expiry and bulk actions away from an environment for good. Pushes are still deployed. */
export const Pin = z.object({ by: z.string(), reason: z.string(), since: z.string() });
export type Pin = z.infer<typeof Pin>;

/** Keeps pushes, expiry and bulk actions away from an environment until a time. */
export const Hold = Pin.extend({ until: z.string() });
export type Hold = z.infer<typeof Hold>;

export const DEFAULT_HOLD = "1d";
export const LONGEST_HOLD = "30d";

export const HoldRequest = ConditionalRequest.extend({
  reason: z.string().trim().min(1, "it must say why").max(200),
  for: Duration.optional().describe(`How long. The default is ${DEFAULT_HOLD}, and the longest ${LONGEST_HOLD}`),
  until: z.iso.datetime({ offset: true }).optional().describe("When it ends, instead of `for`"),
  pin: z.boolean().optional().describe("Pins it for good, instead of `for` or `until`"),
});
export type HoldRequest = z.infer<typeof HoldRequest>;

export const ReleaseRequest = ConditionalRequest.extend({
  pin: z.boolean().optional().describe("Takes the pin away, and not the hold"),
});
export type ReleaseRequest = z.infer<typeof ReleaseRequest>;
