import { z } from "zod";
import { BulkType, Reviewed } from "@/lib/model/bulk";
import { EnvironmentList } from "@/lib/model/environment";
import { Login } from "@/lib/model/login";
import { ObjectRef, Plan } from "@/lib/model/plan";
import { Problem } from "@/lib/model/problem";
import { Result } from "@/lib/model/request";
import { Rights } from "@/lib/model/rights";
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
  init: z.object({
    file: z.string(),
    project: z.string(),
    text: z.string(),
    values: z.string().optional(),
    found: Texts,
    next: Texts,
  }),
  serve: z.object({ address: z.string() }),
  revoke: z.object({ revoked: z.string() }),
  login: Login.pick({ id: true, person: true, expiresAt: true }).extend({ server: z.string() }),
  logout: z.object({ revoked: z.string().nullable() }),
  whoami: z.object({
    server: z.string().nullable(),
    cluster: z.string(),
    rights: Rights,
    by: z.enum(["login", "OFFSHOOT_TOKEN", "kubeconfig"]),
    logins: z.array(Login),
  }),
  open: z.object({ environment: z.string(), url: z.string(), opened: z.boolean() }),
});
export type JsonOutputs = z.infer<typeof JsonOutputs>;
