import { z } from "zod";
import { reasonCodes } from "./cleanup-terms";
import { Duration } from "./duration";
import { Environment, ListQuery } from "./environment";
import { origins } from "./names";
import { Problem } from "./problem";
import { Money, Resources } from "./resources";

/** `unmanaged`: another tool made it. `leftover`: this installation made it, and has no record of it. */
export const Origin = z.enum(origins);
export type Origin = z.infer<typeof Origin>;

export const ReasonCode = z.enum(reasonCodes);
export type ReasonCode = z.infer<typeof ReasonCode>;

export const StaleReason = z.object({
  code: ReasonCode,
  /** A few words, such as "Failed for 3 days". */
  label: z.string(),
  detail: z.string().optional(),
  /** Since when it has made the environment stale. Where that is not known, the last deploy. */
  since: z.string(),
});
export type StaleReason = z.infer<typeof StaleReason>;

export const QueueItem = Environment.pick({
  name: true,
  cluster: true,
  lastKnown: true,
  ambiguous: true,
  namespace: true,
  project: true,
  branch: true,
  ownName: true,
  status: true,
  labels: true,
  owner: true,
  deployedAt: true,
  openedAt: true,
  monthlyCost: true,
}).extend({
  origin: Origin,
  /** Empty if it is not stale. */
  reasons: z.array(StaleReason),
  /** Its name fits no branch of its project. That alone does not make a running environment stale. */
  unmatched: z.boolean().optional(),
  staleSince: z.string().nullable(),
  requested: Resources,
  /** Why Select all passes over it. */
  caution: z.string().optional(),
});
export type QueueItem = z.infer<typeof QueueItem>;

export const QueueQuery = ListQuery.pick({ selector: true, q: true, project: true, owner: true, cluster: true }).extend(
  {
    reason: ReasonCode.optional(),
    origin: Origin.optional(),
    olderThan: Duration.optional().describe("Only those that were last deployed at least this long ago"),
    show: z.enum(["stale", "all"]).optional().describe("The default is `stale`"),
    limit: z.coerce.number().int().min(0).max(100_000).optional().describe("The default is 100"),
    quick: z
      .boolean()
      .optional()
      .describe("With many environments, answer at once, from the last search for leftovers"),
  },
);
export type QueueQuery = z.infer<typeof QueueQuery>;

export const Total = Resources.extend({
  environments: z.number().int(),
  monthlyCost: Money.optional(),
  /** The clusters that have some of these and no prices, which `monthlyCost` therefore leaves out. */
  unpriced: z.array(z.string()).optional(),
});
export type Total = z.infer<typeof Total>;

export const Queue = z.object({
  /** Longest stale first. */
  items: z.array(QueueItem),
  total: z.number().int(),
  /** What Select all takes: the names of all that match, but for those with a `caution`. An ambiguous one is `name@cluster`. */
  selectable: z.array(z.string()),
  /** These and `usage` follow every filter but `show`. */
  totals: z.object({ stale: Total, all: Total }),
  /** `byAge` has four totals: under a day, a week, 30 days, and older. */
  usage: z.array(z.object({ project: z.string().nullable(), byAge: z.array(Total) })),
  /** How many fit no branch and are not stale, because they run. */
  unmatched: z.number().int(),
  /** Problems that may have kept environments out of the queue. */
  warnings: z.array(Problem),
  /** `quick` was heeded, so leftovers, deleted branches and what grew stale in the last minutes may be missing. */
  provisional: z.boolean().optional(),
});
export type Queue = z.infer<typeof Queue>;
