import { z } from "zod";
import { EnvironmentState } from "./environment";
import { ErrorDocument } from "./error-document";
import { Operation, Step } from "./operation";
import { Plan } from "./plan";
import { Result } from "./request";
import { LogLine } from "./stream";

/** One server-sent event of an operation that its caller waits for. The last is a `result` or an `error`. */
export const RunEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("queued"), holder: z.string().optional() }),
  z.object({ type: z.literal("step"), step: Step }),
  z.object({ type: z.literal("plan"), plan: Plan }),
  z.object({ type: z.literal("started"), operation: Operation }),
  z.object({ type: z.literal("rollout"), state: EnvironmentState }),
  z.object({ type: z.literal("log"), lines: z.array(LogLine) }),
  z.object({ type: z.literal("result"), result: Result }),
  z.object({ type: z.literal("error"), error: ErrorDocument }),
]);
export type RunEvent = z.infer<typeof RunEvent>;
