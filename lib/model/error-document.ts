import { z } from "zod";
import { Plan } from "./plan";
import { Problem } from "./problem";

/** An error as HTTP carries it (RFC 9457). */
export const ErrorDocument = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number().int(),
  detail: z.string(),
  code: z.string(),
  fix: z.string(),
  problems: z.array(Problem).optional(),
  plan: Plan.optional(),
});
export type ErrorDocument = z.infer<typeof ErrorDocument>;
