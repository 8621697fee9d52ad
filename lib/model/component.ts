import { z } from "zod";
import { MergeRequest, Pending } from "./forge";

/** The commit that an environment runs of one repository, or of some of its folders. */
export const Component = z.object({
  name: z.string(),
  /** The branch that the commit is taken from, or the tag or commit that stands in its place. */
  branch: z.string(),
  commit: z.string(),
  commitMessage: z.string(),
  /** `branch` is the environment's own. `fallback` covers the repository's default branch too. */
  origin: z.enum(["branch", "fallback", "override"]),
  /** `branch` is a tag or a commit, which no push moves. */
  fixed: z.boolean().optional(),
  /** The branch's commit, where `paths` made `commit` an older one. */
  head: z.string().optional(),
});
export type Component = z.infer<typeof Component>;

export const ComponentState = Component.extend({
  /** What a redeploy would take, when it is known. */
  latestCommit: z.string().optional(),
  /** Its repository's request for the environment's branch. */
  request: MergeRequest.optional(),
  /** A newer commit that has not been deployed by itself, and why. */
  pending: Pending.optional(),
});
export type ComponentState = z.infer<typeof ComponentState>;

/** The fields of all that has a `commit`. Both are absent unless the project has components. */
export const ComponentCommits = z.object({
  components: z.array(Component).optional(),
  /** The same for the repository of the manifests, under the name `source`. */
  source: Component.optional(),
});
export type ComponentCommits = z.infer<typeof ComponentCommits>;

export const ComponentInfo = z.object({
  name: z.string(),
  /** `source`, or the name of the first component that is in the same repository. */
  repository: z.string(),
  fallback: z.string().optional(),
  paths: z.array(z.string()).optional(),
});
export type ComponentInfo = z.infer<typeof ComponentInfo>;
