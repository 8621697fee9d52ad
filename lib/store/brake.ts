import { z } from "zod";
import { Removable } from "@/lib/model/brake";
import { jsonUnder, type DocumentKind } from "./document-kind";

const Stop = z.object({
  since: z.string(),
  cause: z.string(),
  /** `version` changes with whatever would make a review of the environment out of date. */
  items: z.array(Removable.extend({ version: z.string(), approvedBy: z.string().optional() })),
});
export type Stop = z.infer<typeof Stop>;

const BrakeState = z.object({
  /** By the pass that stopped, such as `expiry`. */
  stops: z.record(z.string(), Stop),
  /** The digest of the brake that people were last told of. */
  announced: z.string().optional(),
});
export type BrakeState = z.infer<typeof BrakeState>;

/** A damaged document reads as empty: the next pass comes to the same verdict, and only approvals are lost. */
export const BRAKE: DocumentKind<BrakeState> = {
  kind: "ConfigMap",
  holds: "brake",
  name: () => "offshoot-brake",
  shape: BrakeState,
  ...jsonUnder("brake"),
};
