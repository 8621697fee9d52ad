import { z } from "zod";
import { enumerate } from "./text";

/** A cause with its evidence and its fix. Warnings and blockers have the same shape. */
export const Problem = z.object({
  code: z.string(),
  /** Kind and name, such as `Deployment/auth`. */
  object: z.string().optional(),
  message: z.string(),
  evidence: z.array(z.string()),
  fix: z.string(),
  file: z.string().optional(),
  line: z.number().int().optional(),
  field: z.string().optional(),
  /** The parameters that the problem is about, or that filled its field. */
  parameters: z.array(z.string()).optional(),
  container: z.string().optional(),
  /** A pod whose log shows the problem. */
  pod: z.string().optional(),
  /** It comes of a change by hand, which a deploy with `resetDrift` takes back. */
  drift: z.boolean().optional(),
  /** The entries of a project's `allow` that lift this blocker, by list. */
  allow: z.record(z.string(), z.array(z.string())).optional(),
});
export type Problem = z.infer<typeof Problem>;

export function problem(details: Omit<Problem, "evidence"> & { evidence?: string[] }): Problem {
  return { ...details, evidence: details.evidence ?? [] };
}

/** Says which parameters filled a problem's field, since the manifest's line shows only their names. */
export function withParameters(found: Problem, parameters: string[] = []): Problem {
  if (parameters.length === 0) return found;
  const subject = `${parameters.length > 1 ? "parameters" : "parameter"} ${enumerate(parameters)}`;
  return { ...found, parameters, fix: `The value comes from the ${subject}. ${found.fix}` };
}

/** What a step found. Any blocker stops the deploy before it writes. */
export interface Findings {
  warnings: Problem[];
  blockers: Problem[];
}

export function mergeFindings(...parts: Partial<Findings>[]): Findings {
  return {
    warnings: parts.flatMap((part) => part.warnings ?? []),
    blockers: parts.flatMap((part) => part.blockers ?? []),
  };
}
