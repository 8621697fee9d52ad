import { z } from "zod";
import { MergeRequest, Pending, Pipeline } from "@/lib/model/forge";
import { jsonUnder, type DocumentKind } from "./document-kind";

/** A request, with all that decisions rest on. Times are the forge's. */
export const KnownRequest = MergeRequest.extend({
  commit: z.string().optional(),
  targetBranch: z.string().optional(),
  labels: z.array(z.string()),
  updatedAt: z.number().optional(),
  /** When it was merged or closed. */
  endedAt: z.number().optional(),
});
export type KnownRequest = z.infer<typeof KnownRequest>;

/** What an environment's record holds about its branch. */
export const Following = z.object({
  request: MergeRequest.optional(),
  pending: Pending.optional(),
  /** The branch's newest commit, when a person chose to deploy another. */
  passedOver: z.string().optional(),
  /** It was launched because its request called for that. */
  automatic: z.boolean().optional(),
  /** Some workloads that run a moving tag, such as `Deployment/web`. */
  movingTags: z.array(z.string()).optional(),
  /** Nothing waits for the pipeline that pushes their image. */
  unguarded: z.boolean().optional(),
});
export type Following = z.infer<typeof Following>;

export const StatusState = z.enum(["pending", "success", "failure", "canceled"]);
export type StatusState = z.infer<typeof StatusState>;

/** What one workflow, pipeline, check or commit status says of a commit. A higher `run` is a later run of the same. */
const CheckReport = Pipeline.extend({ name: z.string(), run: z.number() });
export type CheckReport = z.infer<typeof CheckReport>;

/** What servers remember of one branch. It outlives the branch's environments. */
const BranchNote = z.object({
  project: z.string(),
  branch: z.string(),
  /** What the remote was seen to have under this name. */
  kind: z.enum(["branch", "tag"]).optional(),
  /** Newest first. */
  requests: z.array(KnownRequest),
  /** The newest commit while it had an environment. That commit launches no other. */
  spent: z.string().optional(),
  /** The id of a record that was torn down for its request, so that reopening the request launches again. */
  excused: z.string().optional(),
  /** It was found to be long-lived, so the requests that had ended by `endedAt` remove nothing. */
  longLived: z.object({ reason: z.string(), endedAt: z.number() }).optional(),
  /** The author of a request that calls for a launch. */
  owner: z.string().optional(),
  /** Without a token, `reports` are the delivered checks that its state comes from. */
  pipeline: Pipeline.extend({ commit: z.string(), reports: z.array(CheckReport).optional() }).optional(),
  /** By environment. `triedAt` is when a deploy was refused. */
  pending: z.record(z.string(), Pending.extend({ launch: z.boolean(), triedAt: z.number().optional() })),
  /** What the forge was last told: by request, and by environment. */
  comments: z.record(z.string(), z.object({ id: z.number(), digest: z.string() })),
  statuses: z.record(z.string(), z.object({ commit: z.string(), state: StatusState, description: z.string() })),
});
export type BranchNote = z.infer<typeof BranchNote>;

export function blankNote(project: string, branch: string): BranchNote {
  return { project, branch, requests: [], pending: {}, comments: {}, statuses: {} };
}

/** When the last of a branch's requests ended. */
export function lastEnd({ requests }: Pick<BranchNote, "requests">): number {
  return Math.max(0, ...requests.map(({ endedAt = 0 }) => endedAt));
}

/** Why a branch outlives the requests that have ended so far, if it was found to. */
export function longLivedReason(note: BranchNote): string | undefined {
  return note.longLived && note.longLived.endedAt >= lastEnd(note) ? note.longLived.reason : undefined;
}

/** The request that a branch's environments show. */
export function openRequestOf(note: Pick<BranchNote, "requests"> | undefined): MergeRequest | undefined {
  const open = note?.requests.find(({ state }) => state === "open");
  return open && MergeRequest.parse(open);
}

/** A note's key is the name that its branch's environment has by default. */
export const BRANCH_NOTE: DocumentKind<BranchNote> = {
  kind: "ConfigMap",
  holds: "branch",
  name: (key) => `offshoot-branch-${key}`,
  shape: BranchNote,
  ...jsonUnder("value"),
};
