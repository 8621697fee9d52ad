import { z } from "zod";

export const ListedCommit = z.object({
  commit: z.string(),
  subject: z.string(),
  author: z.string(),
  url: z.string().nullable().describe("Its page on the forge. Null if the repository has no web address"),
});
export type ListedCommit = z.infer<typeof ListedCommit>;

export const CommitList = z.object({
  items: z.array(ListedCommit).describe("The newest, first"),
  total: z.number().int(),
});
export type CommitList = z.infer<typeof CommitList>;

/** How one repository's commit moves in a deploy. */
export const CommitRange = z.object({
  component: z.string().optional().describe("Absent unless the project has components"),
  from: z.string(),
  to: z.string(),
  move: z
    .enum(["forward", "force-push", "back", "rollback", "other-branch", "unknown"])
    .describe("`back` is an earlier commit of the same branch"),
  branches: z.object({ from: z.string(), to: z.string() }).optional().describe("With `other-branch`"),
  added: CommitList.optional().describe("Absent, as `removed` is, if one of the two commits was not at hand"),
  removed: CommitList.optional(),
});
export type CommitRange = z.infer<typeof CommitRange>;
