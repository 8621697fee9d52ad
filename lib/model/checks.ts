import { z } from "zod";

/** What an environment's own address must answer before it is ready. */
export const AddressCheck = z.object({
  path: z.string(),
  /** Without it, any 2xx passes. */
  status: z.number().int().optional(),
  contains: z.string().optional(),
});
export type AddressCheck = z.infer<typeof AddressCheck>;

/** Where one check stands in the current rollout. */
export const CheckStatus = z.object({
  path: z.string(),
  state: z.enum(["pending", "progressing", "passed", "failed"]),
  /** The words that follow the path, such as "answers 200". They never quote the app. */
  detail: z.string(),
});
export type CheckStatus = z.infer<typeof CheckStatus>;
