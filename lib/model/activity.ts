import { z } from "zod";
import { Outcome } from "./operation";

/** An operation's outcomes, and `done` for what is over at once, such as a hold. */
export const ActivityOutcome = z.enum([...Outcome.options, "done", "skipped"]);
export type ActivityOutcome = z.infer<typeof ActivityOutcome>;

/** Who did what to which environment, when, why and with what outcome. */
export const ActivityEntry = z.object({
  /** For an operation, its own id. */
  id: z.string(),
  time: z.string(),
  endedAt: z.string().optional(),
  actor: z.string(),
  /** An operation's type, or another verb such as `hold`. Open, so that an older Offshoot reads what a newer wrote. */
  action: z.string(),
  /** Null for what concerns the whole installation, such as the brake. */
  environment: z.string().nullable(),
  /** The environment's, if offshoot.yaml had `clusters` then. */
  cluster: z.string().optional(),
  project: z.string().nullable(),
  branch: z.string().nullable(),
  ownName: z.boolean().optional(),
  commit: z.string().optional(),
  reason: z.string().optional(),
  outcome: ActivityOutcome,
  /** The result in words, such as the cause of a failure or a new expiry. */
  detail: z.string().optional(),
});
export type ActivityEntry = z.infer<typeof ActivityEntry>;

const Moment = z.string().describe("A time in ISO 8601, a date in UTC, or a duration before now such as 7d");

export const ActivityFilter = z.object({
  environment: z.string().optional(),
  project: z.string().optional(),
  cluster: z.string().optional(),
  actor: z.string().optional(),
  action: z.string().optional(),
  outcome: ActivityOutcome.optional(),
  q: z.string().optional().describe("Words, each of which must be somewhere in the entry"),
  since: Moment.optional(),
  until: Moment.optional(),
});
export type ActivityFilter = z.infer<typeof ActivityFilter>;

export const ActivityQuery = ActivityFilter.extend({
  limit: z.coerce.number().int().min(1).max(1000).optional(),
  cursor: z.string().optional(),
});
export type ActivityQuery = z.infer<typeof ActivityQuery>;

export const ActivityList = z.object({
  /** Newest first. */
  items: z.array(ActivityEntry),
  total: z.number().int(),
  next: z.string().nullable(),
  /** The values in use across all that is kept, whatever the filter. */
  actors: z.array(z.string()),
  actions: z.array(z.string()),
  projects: z.array(z.string()),
});
export type ActivityList = z.infer<typeof ActivityList>;
