import { z } from "zod";

/** An environment that an automatic pass would remove. */
export const Removable = z.object({
  name: z.string(),
  cluster: z.string().optional(),
  project: z.string().nullable(),
  branch: z.string().nullable(),
  ownName: z.boolean().optional(),
  owner: z.string(),
  /** Such as "Expired" or "Its branch is gone". */
  reason: z.string(),
});

/** Removals that the brake has stopped, until an admin approves them or they are no longer due. */
export const Brake = z.object({
  since: z.string(),
  /** A sentence for each pass that stopped. */
  causes: z.array(z.string()),
  items: z.array(Removable),
  /** A hash of exactly these environments, as they are now. */
  digest: z.string(),
});
export type Brake = z.infer<typeof Brake>;

export const BrakeApproval = z.strictObject({ digest: z.string() });
