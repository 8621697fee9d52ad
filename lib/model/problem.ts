import { z } from "zod";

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
  container: z.string().optional(),
  /** A pod whose log shows the problem. */
  pod: z.string().optional(),
  /** The entries of a project's `allow` that lift this blocker, by list. */
  allow: z.record(z.string(), z.array(z.string())).optional(),
});
export type Problem = z.infer<typeof Problem>;

export function problem(details: Omit<Problem, "evidence"> & { evidence?: string[] }): Problem {
  return { ...details, evidence: details.evidence ?? [] };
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
