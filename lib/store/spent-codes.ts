import { z } from "zod";
import { jsonUnder, type DocumentKind } from "./document-kind";

/** The gate's one-time codes that have been used, by id, and when each would have run out. */
const SpentCodes = z.array(z.object({ id: z.string(), until: z.number() }));
export type SpentCodes = z.infer<typeof SpentCodes>;

/** A damaged document reads as empty, which matters for the minute that a code lasts. */
export const SPENT_CODES: DocumentKind<SpentCodes> = {
  kind: "ConfigMap",
  holds: "spent-codes",
  name: () => "offshoot-spent-codes",
  shape: SpentCodes,
  ...jsonUnder("codes"),
};
