import { z } from "zod";
import { ComponentInfo } from "./component";
import { ForgeInfo, MergeRequest, Pipeline } from "./forge";

export const ParameterInfo = z.object({
  name: z.string(),
  type: z.enum(["text", "choice", "number", "boolean", "secret"]),
  description: z.string().optional(),
  default: z.string().optional(),
  options: z.array(z.string()).optional(),
  pattern: z.string().optional(),
  required: z.boolean(),
});
export type ParameterInfo = z.infer<typeof ParameterInfo>;

/** What a person who launches a branch needs to know of a project. */
export const ProjectInfo = z.object({
  name: z.string(),
  source: z.enum(["git", "directory"]),
  parameters: z.array(ParameterInfo),
  labels: z.record(z.string(), z.string()),
  /** Where it launches, the default first. Absent if it names none, and so launches in `default`. */
  clusters: z.array(z.string()).optional(),
  cloneFrom: z.string().optional(),
  ttl: z.string().nullable(),
  /** Absent unless the project has a `forge`. */
  forge: ForgeInfo.pick({ type: true, deployOn: true }).optional(),
  /** Each is there only if it is switched off. */
  exec: z.boolean().optional(),
  portForward: z.boolean().optional(),
  /** Absent unless it has some. */
  components: z.array(ComponentInfo).optional(),
});
export type ProjectInfo = z.infer<typeof ProjectInfo>;

export const Branch = z.object({
  name: z.string(),
  commit: z.string(),
  message: z.string().optional(),
  author: z.string().optional(),
  time: z.string().optional(),
  /** The environment that the branch already has. */
  environment: z.string().optional(),
  /** Its open request. A fork's has a row of its own, named `fork:12`. */
  request: MergeRequest.optional(),
  /** Absent until the forge has said. */
  pipeline: Pipeline.optional(),
  /** With several repositories: those that have it. The row's `commit` is the newest of theirs. */
  repositories: z
    .array(z.object({ name: z.string(), commit: z.string(), request: MergeRequest.optional() }))
    .optional(),
});
export type Branch = z.infer<typeof Branch>;

/** Newest first. */
export const BranchList = z.object({
  items: z.array(Branch),
  /** The repositories whose branches are missing, since they could not be read. */
  unread: z.array(z.object({ repository: z.string(), message: z.string(), fix: z.string() })).optional(),
});
export type BranchList = z.infer<typeof BranchList>;
