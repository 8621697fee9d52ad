import { z } from "zod";

/** What is requested of the cluster. */
export const Resources = z.object({
  cpu: z.number().describe("In thousandths of a core"),
  memory: z.number().describe("In bytes"),
  storage: z.number().describe("In bytes"),
});
export type Resources = z.infer<typeof Resources>;
