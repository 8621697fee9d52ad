import { z } from "zod";
import { SOURCE } from "./component-commits";

/** A merge request on GitLab, or a pull request on GitHub or Gitea. */
export const MergeRequest = z.object({
  number: z.number().int(),
  /** As its forge writes it: `!12` or `#12`. */
  reference: z.string(),
  title: z.string(),
  /** Always http or https. */
  url: z.string().nullable(),
  author: z.string(),
  /** Its source branch. A fork's is in the fork, so Offshoot calls it `fork:12`. */
  sourceBranch: z.string(),
  draft: z.boolean(),
  fork: z.boolean(),
  state: z.enum(["open", "merged", "closed"]),
  /** The name of its repository, unless that is the project's source. */
  repository: z.string().optional(),
});
export type MergeRequest = z.infer<typeof MergeRequest>;

/** One commit's pipeline. `none`: the forge knows of none. */
export const Pipeline = z.object({
  state: z.enum(["building", "failed", "built", "none"]),
  url: z.string().nullable(),
});
export type Pipeline = z.infer<typeof Pipeline>;

/** Why a commit has not been deployed by itself. All but `pipeline` wait for a person. */
export const Pending = z.object({
  reason: z.enum(["pipeline", "approval", "consent", "blocked"]),
  commit: z.string(),
  /** The name of the commit's repository, unless that is the project's source. */
  repository: z.string().optional(),
  message: z.string(),
  fix: z.string(),
  pipeline: Pipeline.optional(),
  /** The repository has no pipeline at all, so the wait for one would not end by itself. */
  noPipeline: z.boolean().optional(),
});
export type Pending = z.infer<typeof Pending>;

export const InboxOutcome = z.enum(["received", "deployed", "torn-down", "pending", "ignored", "refused", "failed"]);
export type InboxOutcome = z.infer<typeof InboxOutcome>;

/** A delivery, or something that the timer found, and what was done about it. */
export const InboxItem = z.object({
  id: z.string(),
  time: z.string(),
  project: z.string(),
  source: z.enum(["webhook", "timer"]),
  /** Such as "Push" or "!12 merged". */
  event: z.string(),
  branch: z.string().nullable(),
  environment: z.string().nullable(),
  outcome: InboxOutcome,
  /** What was done, or why nothing was. */
  detail: z.string(),
  /** How often the forge sent it again. */
  repeats: z.number().int(),
});
export type InboxItem = z.infer<typeof InboxItem>;

/** The answer to a delivery, which the forge shows beside it. `id` is its item's in the inbox. */
export const Receipt = InboxItem.pick({ id: true, outcome: true, detail: true });
export type Receipt = z.infer<typeof Receipt>;

/** To let one go ahead, deploy its `commit` under its `environment`'s name, through the preview. */
export const PendingDeploy = Pending.extend({
  project: z.string(),
  branch: z.string(),
  environment: z.string(),
  /** The environment does not exist yet. */
  launch: z.boolean(),
  request: MergeRequest.optional(),
});
export type PendingDeploy = z.infer<typeof PendingDeploy>;

/** How a project is kept in step, for whoever sets its webhook up. */
export const ForgeInfo = z.object({
  project: z.string(),
  type: z.enum(["gitlab", "github", "gitea", "git"]),
  /** Under OFFSHOOT_URL if that is set, else a path. Null if the project takes no deliveries. */
  webhook: z.string().nullable(),
  hasToken: z.boolean(),
  launch: z.enum(["manual", "merge-requests"]),
  label: z.string().nullable(),
  deployOn: z.enum(["push", "pipeline", "manual"]),
  /** What keeps this server from the remote or the forge at the moment. */
  trouble: z.array(z.object({ message: z.string(), fix: z.string() })),
});
export type ForgeInfo = z.infer<typeof ForgeInfo>;

export const Inbox = z.object({
  /** Newest first. */
  items: z.array(InboxItem),
  pending: z.array(PendingDeploy),
  forges: z.array(ForgeInfo),
});
export type Inbox = z.infer<typeof Inbox>;

/** No branch can have a colon in its name, so a fork's request never shares an environment with a branch. */
export function branchOf(request: Pick<MergeRequest, "fork" | "number" | "sourceBranch" | "repository">): string {
  return request.fork ? forkBranch(request.number, request.repository) : request.sourceBranch;
}

/** `fork:12`, or `fork:web:12` for a request in a component's repository. */
export function forkBranch(number: number, repository?: string): string {
  return repository ? `fork:${repository}:${number}` : `fork:${number}`;
}

const FORK = /^fork:(?:([A-Za-z][\w-]*):)?([1-9]\d{0,9})$/;

/** The name of the repository whose request a branch's name stands for, if it is a fork's. */
export function forkRepository(branch: string | null | undefined): string | undefined {
  const found = FORK.exec(branch ?? "");
  return found ? (found[1] ?? SOURCE) : undefined;
}

/** Where forges keep a request's newest commit, in the repository that it asks to be merged into. */
export function requestRefs(number: number): string[] {
  return [`refs/merge-requests/${number}/head`, `refs/pull/${number}/head`];
}

/** The number of the fork's request that a branch's name stands for. */
export function forkNumber(branch: string | null | undefined): number | undefined {
  const digits = FORK.exec(branch ?? "")?.[2];
  return digits === undefined ? undefined : Number(digits);
}

/** The names that the usual branching models give to branches that are merged again and again. */
export function hasLongLivedName(branch: string): boolean {
  return /^(main|master|trunk|dev|develop|development|staging|production|release\/.+)$/.test(branch);
}

export const NO_PIPELINE_FIX = "Set forge.deployOn to push in offshoot.yaml, or add a pipeline to the repository.";

/** The same for one repository of a project with components. Without a name it is the source's. */
export function noPipelineFixFor(repository: string | undefined): string {
  const key = repository ? `components.${repository}` : SOURCE;
  return `Set ${key}.deployOn to push in offshoot.yaml, or add a pipeline to the repository.`;
}
