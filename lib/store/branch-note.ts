import { z } from "zod";
import { SOURCE } from "@/lib/model/component-commits";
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
  /** With components: each repository's request. */
  requests: z.array(MergeRequest).optional(),
  /** By component: the commit that it waits for, and the one that a person passed over. */
  componentsPending: z.record(z.string(), Pending).optional(),
  componentsPassedOver: z.record(z.string(), z.string()).optional(),
  /** The repositories that give their fallback because the branch's request has ended. */
  ended: z.array(z.string()).optional(),
  /** It was launched because its request called for that. */
  automatic: z.boolean().optional(),
  /** Some workloads that run a moving tag, such as `Deployment/web`. */
  movingTags: z.array(z.string()).optional(),
  /** Nothing waits for the pipeline that pushes their image. */
  unguarded: z.boolean().optional(),
});
export type Following = z.infer<typeof Following>;

/** The newest commits that a person has chosen not to deploy. */
export function commitsPassedOver({ passedOver, componentsPassedOver = {} }: Following = {}): string[] {
  return [...(passedOver ? [passedOver] : []), ...Object.values(componentsPassedOver)];
}

export const StatusState = z.enum(["pending", "success", "failure", "canceled"]);
export type StatusState = z.infer<typeof StatusState>;

/** What one workflow, pipeline, check or commit status says of a commit. A higher `run` is a later run of the same. */
const CheckReport = Pipeline.extend({ name: z.string(), run: z.number() });
export type CheckReport = z.infer<typeof CheckReport>;

/**
 * What servers remember of one branch of one repository. It outlives the branch's environments. What is about those,
 * such as `pending`, is in the source's note alone.
 */
const BranchNote = z.object({
  project: z.string(),
  branch: z.string(),
  /** Absent for the project's source. */
  repository: z.string().optional(),
  /** With components: its request has ended, so the repository gives its fallback while the branch is at `commit`. */
  ended: z.object({ commit: z.string(), endedAt: z.number() }).optional(),
  /** What the remote was seen to have under this name. */
  kind: z.enum(["branch", "tag"]).optional(),
  /** Newest first. */
  requests: z.array(KnownRequest),
  /** Each repository's newest commit while it had an environment, joined by commas. These launch no other. */
  spent: z.string().optional(),
  /** The id of a record that was torn down for its request, so that reopening the request launches again. */
  excused: z.string().optional(),
  /** It was found to be long-lived, so the requests that had ended by `endedAt` remove nothing. */
  longLived: z.object({ reason: z.string(), endedAt: z.number() }).optional(),
  /** The author of a request that calls for a launch. */
  owner: z.string().optional(),
  /** Without a token, `reports` are the delivered checks that its state comes from. */
  pipeline: Pipeline.extend({ commit: z.string(), reports: z.array(CheckReport).optional() }).optional(),
  /** By environment. `triedAt` is when a deploy was refused, and `commits` are all those that it named. */
  pending: z.record(
    z.string(),
    Pending.extend({ launch: z.boolean(), triedAt: z.number().optional(), commits: z.string().optional() }),
  ),
  /** What the forge was last told: by request, and by environment. */
  comments: z.record(z.string(), z.object({ id: z.number(), digest: z.string() })),
  statuses: z.record(z.string(), z.object({ commit: z.string(), state: StatusState, description: z.string() })),
});
export type BranchNote = z.infer<typeof BranchNote>;

export function blankNote(project: string, branch: string, repository: string = SOURCE): BranchNote {
  return {
    project,
    branch,
    ...(repository !== SOURCE && { repository }),
    requests: [],
    pending: {},
    comments: {},
    statuses: {},
  };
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

/** The request that a record has shown for a note's repository. */
export function followedRequest(
  { repository }: BranchNote,
  following: Following | undefined,
): MergeRequest | undefined {
  return [...(following?.requests ?? []), following?.request].find((each) => each && each.repository === repository);
}

/** For each repository its open request, or else the one that the record has shown, as it is now. */
export function shownRequests(notes: BranchNote[], following: Following | undefined): MergeRequest[] {
  return notes.flatMap((note) => {
    const followed = followedRequest(note, following);
    const last = note.requests.find(({ number }) => number === followed?.number) ?? followed;
    return openRequestOf(note) ?? (last ? MergeRequest.parse(last) : []);
  });
}

/** By `noteKey`. */
export const BRANCH_NOTE: DocumentKind<BranchNote> = {
  kind: "ConfigMap",
  holds: "branch",
  name: (key) => `offshoot-branch-${key}`,
  shape: BranchNote,
  ...jsonUnder("value"),
};
