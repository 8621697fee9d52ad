import { z } from "zod";
import { Duration } from "./duration";

export const DEFAULT_SHARE_LIFE = "1d";
export const LONGEST_SHARE_LIFE = "30d";

export const ShareRequest = z.strictObject({
  for: Duration.optional().describe(`The default is ${DEFAULT_SHARE_LIFE}, and the longest ${LONGEST_SHARE_LIFE}`),
  note: z.string().trim().max(100).optional().describe("Whom or what it is for"),
});
export type ShareRequest = z.infer<typeof ShareRequest>;

/** A guest's access to one environment, without its secret. */
export const Share = z.object({
  id: z.string(),
  note: z.string().optional(),
  createdBy: z.string(),
  createdAt: z.string(),
  expiresAt: z.string(),
});
export type Share = z.infer<typeof Share>;

export const NewShare = Share.extend({
  environment: z.string(),
  link: z.string().describe("For a browser. Shown this once"),
  token: z.string().describe("For the header X-Offshoot-Token. Shown this once"),
  open: z.boolean().optional().describe("The environment has a way in that does not ask the gate"),
});
export type NewShare = z.infer<typeof NewShare>;

/** Newest first, without those that have expired. */
export const ShareList = z.object({ items: z.array(Share) });
export type ShareList = z.infer<typeof ShareList>;
