import { z } from "zod";

/** In the record of an environment that began as a clone. */
export const ClonedRecord = z.object({
  from: z.string(),
  /** What has yet to succeed: the copy of the volumes, or the first apply over them. */
  due: z.enum(["copy", "apply"]).optional(),
  /** The record has the commits of the branch that is to follow, and the revision still has the source's. */
  ahead: z.boolean().optional(),
  /** The project's `cloneFrom` asked for it, so any deploy tries a copy that failed again. */
  automatic: z.boolean().optional(),
});
export type ClonedRecord = z.infer<typeof ClonedRecord>;

/** In the source's record, from before the first helper pod is made until all is as it was. Its Lease is held meanwhile. */
export const CopyingRecord = z.object({
  to: z.string(),
  /** Where helper pods may be. */
  namespaces: z.array(z.string()),
  /** Its writers may be stopped. */
  stopped: z.boolean().optional(),
});
export type CopyingRecord = z.infer<typeof CopyingRecord>;
