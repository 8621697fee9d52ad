import { z } from "zod";

/** What is requested of the cluster. */
export const Resources = z.object({
  cpu: z.number().describe("In thousandths of a core"),
  memory: z.number().describe("In bytes"),
  storage: z.number().describe("In bytes"),
});
export type Resources = z.infer<typeof Resources>;

export const Money = z
  .record(z.string(), z.number())
  .describe("An estimate from requests, by currency. Absent without `prices`");
export type Money = z.infer<typeof Money>;
