import { z } from "zod";
import { Duration } from "./duration";
import { Problem } from "./problem";
import { Money, Resources } from "./resources";

const MAX_IN_BULK = 5000;
/** A review plans each environment, so a caller asks for a few at a time and can show how far it is. */
const MAX_IN_REVIEW = 25;

export const BulkType = z.enum(["teardown", "sleep", "extend", "redeploy", "recover"]);
export type BulkType = z.infer<typeof BulkType>;

const Name = z.string().min(1).max(200);
const Subject = z.object({
  name: z.string(),
  cluster: z.string().optional(),
  project: z.string().nullable(),
  branch: z.string().nullable(),
  ownName: z.boolean().optional(),
});

export const ReviewRequest = z.strictObject({
  type: BulkType,
  names: z.array(Name).min(1).max(MAX_IN_REVIEW).describe("Each is NAME or NAME@CLUSTER"),
});
export type ReviewRequest = z.infer<typeof ReviewRequest>;

export const Reviewed = Subject.extend({
  owner: z.string(),
  /** Stands for the environment as it was reviewed. Null if the action would leave it alone. */
  stamp: z.string().nullable(),
  /** Why it would be left alone. */
  refusal: z.string().optional(),
  /** What a teardown would delete, such as `Deployment/web`, and which of those hold stored data. */
  deletes: z.array(z.string()),
  storedData: z.array(z.string()),
  /** Those of `deletes` that Offshoot did not make, and that go with the namespace or with their owner. */
  foreign: z.array(z.string()).optional(),
  /** Of a recovery: what it would change, such as `update Deployment/web`, and whether it goes back to sleep. */
  changes: z.array(z.string()).optional(),
  asleep: z.boolean().optional(),
  requested: Resources,
  /** Of a teardown or a sleep: what a month of that which it frees would cost. */
  monthlyCost: Money.optional(),
  warnings: z.array(Problem),
});
export type Reviewed = z.infer<typeof Reviewed>;

export const Review = z.object({ items: z.array(Reviewed) });
export type Review = z.infer<typeof Review>;

export const BulkRequest = z.strictObject({
  type: BulkType,
  /** From the review. Its other fields may be left in. */
  items: z
    .array(z.object({ name: Name, cluster: Name.optional(), stamp: z.string().min(1).max(200) }))
    .min(1)
    .max(MAX_IN_BULK),
  by: Duration.optional().describe("How much `extend` adds. Without it, each lifetime starts again"),
  reason: z.string().max(200).optional(),
  timeout: Duration.optional().describe("How long to wait until a torn-down environment is gone"),
});
export type BulkRequest = z.infer<typeof BulkRequest>;

export const BulkItem = Subject.extend({
  state: z.enum(["queued", "working", "done", "skipped", "failed"]),
  detail: z.string().optional(),
});
export type BulkItem = z.infer<typeof BulkItem>;

export const BulkSummary = z.object({
  id: z.string(),
  type: BulkType,
  actor: z.string(),
  startedAt: z.string(),
  /** Null while it runs. */
  endedAt: z.string().nullable(),
  /** Somebody asked it to start on no more environments. */
  stopped: z.boolean(),
  counts: z.record(BulkItem.shape.state, z.number().int()),
});
export type BulkSummary = z.infer<typeof BulkSummary>;

export const BulkAction = BulkSummary.extend({ items: z.array(BulkItem) });
export type BulkAction = z.infer<typeof BulkAction>;

export const BulkList = z.object({ items: z.array(BulkSummary) });
export type BulkList = z.infer<typeof BulkList>;

/** Reviews any number of environments, a few at a time. */
export async function* reviewAll(
  offshoot: { reviewBulk(request: ReviewRequest): Promise<Review> },
  type: BulkType,
  names: readonly string[],
): AsyncGenerator<Reviewed[]> {
  for (let from = 0; from < names.length; from += MAX_IN_REVIEW) {
    yield (await offshoot.reviewBulk({ type, names: names.slice(from, from + MAX_IN_REVIEW) })).items;
  }
}

/** The reviewed environments that the action would work on. */
export function stampsOf(reviewed: readonly Reviewed[]): BulkRequest["items"] {
  return reviewed.flatMap(({ name, cluster, stamp }) =>
    stamp === null ? [] : { name, ...(cluster && { cluster }), stamp },
  );
}
