import { z } from "zod";
import { BulkType, Reviewed } from "@/lib/model/bulk";
import { EnvironmentList } from "@/lib/model/environment";
import { ObjectRef, Plan } from "@/lib/model/plan";
import { Problem } from "@/lib/model/problem";
import { Result } from "@/lib/model/request";
import { LogLine } from "@/lib/model/stream";

const Texts = z.array(z.string());

/** Has the plan's lists even when there is no plan, so that one script can read every answer. */
const Failure = Plan.partial().extend({
  ...Plan.pick({ changes: true, warnings: true, blockers: true }).shape,
  problems: z.array(Problem),
  error: z.object({ code: z.string(), message: z.string(), fix: z.string() }),
});

/** The shapes of `-o json` output that is not an answer of the HTTP API. Commands import only the types. */
export const JsonOutputs = z.object({
  failure: Failure,
  help: z.object({ help: z.string() }),
  version: z.object({ version: z.string() }),
  list: EnvironmentList.omit({ labelKeys: true }),
  logs: z.object({ items: z.array(LogLine) }),
  restart: z.object({ environment: z.string(), restarted: ObjectRef }),
  portForward: z.object({
    environment: z.string(),
    target: z.string(),
    ports: z.array(z.object({ local: z.number().int(), remote: z.string() })),
  }),
  teardownPlans: z.object({ items: z.array(Plan), blockers: z.array(Problem) }),
  teardowns: z.object({ items: z.array(z.union([Result, Failure])), problems: z.array(Problem) }),
  review: z.object({ type: BulkType, items: z.array(Reviewed) }),
  init: z.object({ file: z.string(), project: z.string(), text: z.string(), found: Texts, next: Texts }),
  serve: z.object({ address: z.string() }),
  revoke: z.object({ revoked: z.string() }),
});
export type JsonOutputs = z.infer<typeof JsonOutputs>;
