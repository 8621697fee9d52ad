import { z } from "zod";
import { CommitRange } from "./commits";
import { ComponentCommits } from "./component";
import { Outcome } from "./operation";
import { Change } from "./plan";

export const RevisionSummary = z.object({
  revision: z.number().int(),
  commit: z.string().nullable(),
  commitMessage: z.string().nullable(),
  /** The commits since the revision before. */
  commits: z.array(CommitRange).optional(),
  ...ComponentCommits.shape,
  author: z.string(),
  createdAt: z.string(),
  /** Secret parameters are hidden. */
  parameters: z.record(z.string(), z.string()),
  outcome: Outcome,
  /** The revision that this one went back to. */
  rollbackOf: z.number().int().optional(),
  current: z.boolean(),
});
export type RevisionSummary = z.infer<typeof RevisionSummary>;

/** Newest first. */
export const History = z.object({ environment: z.string(), items: z.array(RevisionSummary) });
export type History = z.infer<typeof History>;

/** Each side is `NAME` for an environment's current revision, or `NAME@3`. */
export const CompareQuery = z.object({ from: z.string().min(1), to: z.string().min(1) });
export type CompareQuery = z.infer<typeof CompareQuery>;

const Side = z.object({
  environment: z.string(),
  revision: z.number().int(),
  commit: z.string().nullable(),
  ...ComponentCommits.shape,
});

export const Comparison = z.object({ from: Side, to: Side, changes: z.array(Change) });
export type Comparison = z.infer<typeof Comparison>;

export const DriftItem = z.object({
  object: z.string(),
  /** `changed` and `removed` are put back by any deploy. `added` stays until drift is reset. */
  type: z.enum(["changed", "added", "removed"]),
  /** Null when the whole object is gone. */
  path: z.string().nullable(),
  expected: z.unknown(),
  actual: z.unknown(),
  /** The cluster does not record who removed something. */
  manager: z.string().nullable(),
  time: z.string().nullable(),
});
export type DriftItem = z.infer<typeof DriftItem>;

export const Drift = z.object({ environment: z.string(), revision: z.number().int(), items: z.array(DriftItem) });
export type Drift = z.infer<typeof Drift>;
