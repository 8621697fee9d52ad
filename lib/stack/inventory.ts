import { z } from "zod";
import { ObjectRef } from "@/lib/model/plan";

/** One object that an environment answers for. */
export const InventoryEntry = ObjectRef.extend({
  /** Absent between writing the intent and hearing back from the apply. */
  uid: z.string().optional(),
  /** Somebody else made it. */
  adopted: z.boolean().optional(),
  /** It is somebody else's, and we set some of its fields. */
  patch: z.boolean().optional(),
  /** It has left the manifests and waits for a later prune, or for teardown. */
  kept: z.boolean().optional(),
  /** Of a Job's manifest, to tell whether one that is gone has changed. */
  checksum: z.string().optional(),
  /** Of a StatefulSet: how to find the claims that it made, even when it is gone. */
  claims: z
    .object({ templates: z.array(z.string()), labels: z.record(z.string(), z.string()), since: z.string().optional() })
    .optional(),
});
export type InventoryEntry = z.infer<typeof InventoryEntry>;
