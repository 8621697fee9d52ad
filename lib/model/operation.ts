import { z } from "zod";
import { Problem } from "./problem";

export const StepName = z.enum(["fetch", "plan", "copy", "start", "apply", "prune", "follow", "test", "run"]);
export type StepName = z.infer<typeof StepName>;

export const Step = z.object({
  name: StepName,
  state: z.enum(["running", "done", "failed"]),
  /** A phrase such as "Applied 3 of 35 objects". */
  detail: z.string(),
  milliseconds: z.number().optional(),
});
export type Step = z.infer<typeof Step>;

/** `applied` is the end of an operation that nobody followed. `superseded` means that a newer one started. Tests and runs end as `passed`. */
export const Outcome = z.enum(["running", "applied", "ready", "failed", "superseded", "sleeping", "deleted", "passed"]);
export type Outcome = z.infer<typeof Outcome>;

export const Operation = z.object({
  /** The environment's name, a dot and a random part, so that any server can find it. */
  id: z.string(),
  environment: z.string(),
  type: z.enum([
    "deploy",
    "redeploy",
    "rollback",
    "reset",
    "clone",
    "sleep",
    "wake",
    "restart",
    "teardown",
    "test",
    "run",
  ]),
  actor: z.string(),
  reason: z.string().optional(),
  consents: z.array(z.string()),
  revision: z.number().int().optional(),
  startedAt: z.string(),
  resumed: z.number().int().optional().describe("How often a server took it up again after an interruption"),
  endedAt: z.string().optional(),
  steps: z.array(Step),
  outcome: Outcome,
  problems: z.array(Problem),
});
export type Operation = z.infer<typeof Operation>;
