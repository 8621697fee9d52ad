import { z } from "zod";
import { Duration } from "./duration";
import { Money } from "./resources";

/** A report names no more groups than this. */
export const MAX_USAGE_GROUPS = 1000;

export const UsageFilter = z.object({
  by: z
    .string()
    .regex(/^(project|owner|cluster|label:[\w./-]{1,317})$/, "write project, owner, cluster, or label:KEY")
    .optional()
    .describe("`project`, which is the default, `owner`, `cluster` or `label:KEY`"),
  since: z
    .string()
    .refine(
      (text) => Duration.safeParse(text).success || z.iso.date().safeParse(text).success,
      "write a duration such as 30d, or a date such as 2030-01-31",
    )
    .optional()
    .describe("A duration or a date. The report begins with that whole day in UTC. The default is 30d"),
  project: z.string().optional(),
  cluster: z.string().optional(),
});
export type UsageFilter = z.infer<typeof UsageFilter>;

export const UsageQuery = UsageFilter.extend({
  daily: z.coerce
    .number()
    .int()
    .min(0)
    .max(MAX_USAGE_GROUPS)
    .optional()
    .describe("How many of the largest groups each day names. The default is 6"),
});
export type UsageQuery = z.infer<typeof UsageQuery>;

export const UsageFigures = z.object({
  environmentHours: z.number(),
  coreHours: z.number(),
  memoryGiBHours: z.number(),
  storageGiBHours: z.number(),
  cost: Money.optional(),
  /** What sleeping environments would have requested awake, beyond what they did. */
  saved: z.object({ coreHours: z.number(), memoryGiBHours: z.number(), cost: Money.optional() }),
});
export type UsageFigures = z.infer<typeof UsageFigures>;

export const UsageGroup = UsageFigures.extend({
  name: z.string().nullable().describe("Null for what has no such project, owner or label, and for `other`"),
  other: z.boolean().optional().describe("The sum of the groups that are not named"),
});
export type UsageGroup = z.infer<typeof UsageGroup>;

const notMeasuredHours = z.number().describe("No server ran or reached the cluster. Of several, the longest");

export const UsageReport = z.object({
  by: z.string(),
  /** The first and the last day, in UTC. */
  since: z.string(),
  until: z.string(),
  total: UsageFigures,
  groups: z.array(UsageGroup).describe("The largest first"),
  days: z.array(
    z.object({ date: z.string(), measuredHours: z.number(), notMeasuredHours, groups: z.array(UsageGroup) }),
  ),
  notMeasuredHours,
  /** The keys that `label:KEY` can group by, the most used first. */
  labelKeys: z.array(z.string()),
  /** Absent with no `clusters`. */
  clusters: z
    .array(
      z.object({
        name: z.string(),
        notMeasuredHours,
        priced: z.boolean(),
        totals: z.enum(["current", "lastKnown", "missing"]).describe("Whether its stored totals could be read"),
      }),
    )
    .optional(),
});
export type UsageReport = z.infer<typeof UsageReport>;
