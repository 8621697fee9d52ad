import { z } from "zod";
import { Duration } from "./duration";
import { ConditionalRequest } from "./preconditions";

export const RunRequest = ConditionalRequest.extend({
  workload: z.string().min(1).max(320).describe("A Job or a CronJob, such as job/seed"),
  timeout: Duration.optional().describe("How long it may take. The default is that of the environment's rollout"),
});
export type RunRequest = z.infer<typeof RunRequest>;

/** The last run of a Job or a CronJob since the environment was changed. Its operation has the outcome. */
export const JobRun = z.object({
  operation: z.string(),
  /** What was asked for, such as `CronJob/report`. */
  workload: z.string(),
  /** The end of its log, with secrets hidden. It is kept, since its pods are not. */
  log: z.array(z.string()),
});
export type JobRun = z.infer<typeof JobRun>;
