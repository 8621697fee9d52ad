import { z } from "zod";
import { ObjectRef } from "@/lib/model/plan";

/** One object that an environment manages. */
export const InventoryEntry = ObjectRef.extend({
  /** Absent between writing the intent and hearing back from the apply. */
  uid: z.string().optional(),
  /** Somebody else made it. */
  adopted: z.boolean().optional(),
  /** The object belongs to somebody else, and Offshoot sets only some of its fields. */
  patch: z.boolean().optional(),
  /** It has left the manifests and waits for a later prune, or for teardown. */
  kept: z.boolean().optional(),
  /** Of a Job: what it ran and when, to tell whether one that is gone must run again. `cloned`: its work came with the data. */
  run: z.object({ checksum: z.string(), startedAt: z.string(), cloned: z.boolean().optional() }).optional(),
  /** Of a recovered workload: the config stamp that it has from a lost key, and the one that it stands for. */
  stamp: z.object({ computed: z.string(), kept: z.string() }).optional(),
  /** Of a StatefulSet: how to find the claims that it made, even when it is gone. */
  claims: z
    .object({ templates: z.array(z.string()), labels: z.record(z.string(), z.string()), since: z.string().optional() })
    .optional(),
});
export type InventoryEntry = z.infer<typeof InventoryEntry>;

/** A field that a patch has set, and what to put back. */
export const Overwritten = z.object({
  path: z.array(z.union([z.string(), z.number(), z.record(z.string(), z.unknown())])),
  ours: z.unknown(),
  /** Absent if the field was. */
  theirs: z.unknown().optional(),
  /** How many segments of the path led to something before the patch. What the patch made beyond them goes with it. */
  existed: z.number().int(),
  /** The field manager that owned the field before the patch, and gets it back afterwards. */
  manager: z.string().optional(),
});
export type Overwritten = z.infer<typeof Overwritten>;
