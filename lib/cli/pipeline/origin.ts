import { readFileSync } from "node:fs";
import { z } from "zod";
import { hasLongLivedName } from "@/lib/model/forge";

type Variables = Record<string, string | undefined>;

/** What a pipeline runs for. Either part is absent when the pipeline does not say it for certain. */
export interface PipelineOrigin {
  system: "GitLab CI" | "GitHub Actions";
  /** The branch or tag that the pipeline runs for. */
  branch?: string;
  /** A commit of that branch, and never the merge commit that a request's pipeline may run on. */
  commit?: string;
  /** The branch is another repository's, so its name says nothing about this one's branches. */
  fork: boolean;
  /** Of a request's pipeline: why its branch outlives the request, such as "the default branch". */
  longLived?: string;
}

/** `isProtected` is undefined where the pipeline does not say, and then the branch's name is all there is to go by. */
function whyLongLived(branch?: string, defaultBranch?: string, isProtected?: boolean): string | undefined {
  if (branch === undefined) return undefined;
  if (branch === defaultBranch) return "the default branch";
  if (isProtected) return "a protected branch";
  return isProtected === undefined && hasLongLivedName(branch) ? "named like a long-lived branch" : undefined;
}

function fromGitLab(env: Variables): PipelineOrigin {
  const protection = env.CI_MERGE_REQUEST_SOURCE_BRANCH_PROTECTED;
  return {
    system: "GitLab CI",
    longLived: whyLongLived(
      env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME,
      env.CI_DEFAULT_BRANCH,
      protection === undefined ? undefined : protection === "true",
    ),
    branch:
      env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME ??
      env.CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME ??
      env.CI_COMMIT_BRANCH ??
      env.CI_COMMIT_TAG ??
      env.CI_COMMIT_REF_NAME,
    // The first has a value only in merged results pipelines and merge trains, where the second is a merge commit.
    commit: env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA ?? env.CI_COMMIT_SHA,
    fork:
      differ(env.CI_MERGE_REQUEST_SOURCE_PROJECT_ID, env.CI_MERGE_REQUEST_PROJECT_ID) ||
      differ(env.CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY, env.CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY),
  };
}

function differ(one: string | number | undefined, other: string | number | undefined): boolean {
  return one !== undefined && other !== undefined && one !== other;
}

/** Null once a fork has been deleted. */
const Repository = z.object({ id: z.number().optional() }).nullish();
type Repository = z.infer<typeof Repository>;

const GitHubEvent = z.object({
  ref: z.string().optional(),
  deleted: z.boolean().optional(),
  repository: z.object({ default_branch: z.string().optional() }).nullish(),
  pull_request: z
    .object({
      head: z.object({ ref: z.string().optional(), sha: z.string().optional(), repo: Repository }),
      base: z.object({ repo: Repository }).optional(),
    })
    .optional(),
  workflow_run: z
    .object({
      head_branch: z.string().nullish(),
      head_sha: z.string().optional(),
      head_repository: Repository,
      repository: Repository,
    })
    .optional(),
});

/** A job in a container may have the variable without the file. */
function readEvent(path: string | undefined): z.infer<typeof GitHubEvent> {
  try {
    return path ? GitHubEvent.parse(JSON.parse(readFileSync(path, "utf8"))) : {};
  } catch {
    return {};
  }
}

function isFork(head: Repository, base: Repository): boolean {
  return head === null || differ(head?.id, base?.id);
}

function refName(ref: string | undefined): string | undefined {
  return /^refs\/(?:heads|tags)\/(.+)$/s.exec(ref ?? "")?.[1];
}

/** On other events, such as a comment, GITHUB_REF is the default branch whatever the event is about. */
const eventsOfRef = ["push", "create", "workflow_dispatch", "schedule", "release", "deployment", "deployment_status"];

function fromGitHub(env: Variables): PipelineOrigin {
  const system = "GitHub Actions";
  const eventName = env.GITHUB_EVENT_NAME ?? "push";
  const { pull_request: request, workflow_run: run, ref, deleted, repository } = readEvent(env.GITHUB_EVENT_PATH);
  // GITHUB_SHA is a merge commit here, or with pull_request_target a commit of another branch.
  if (request || env.GITHUB_HEAD_REF) {
    const fork = isFork(request?.head.repo, request?.base?.repo);
    const branch = request?.head.ref ?? env.GITHUB_HEAD_REF;
    const longLived = whyLongLived(branch, repository?.default_branch);
    return { system, branch, commit: request?.head.sha, fork, longLived };
  }
  if (run) {
    const fork = isFork(run.head_repository, run.repository);
    return { system, branch: run.head_branch ?? undefined, commit: run.head_sha, fork };
  }
  if (eventName === "delete" || deleted) return { system, branch: refName(ref) ?? ref, fork: false };
  const branch = env.GITHUB_REF === undefined ? env.GITHUB_REF_NAME : refName(env.GITHUB_REF);
  if (!eventsOfRef.includes(eventName)) return { system, fork: false };
  return { system, branch, commit: env.GITHUB_SHA, fork: false };
}

/** Undefined outside a pipeline. A container that was handed only some of the variables counts as one too. */
export function readOrigin(variables: Variables): PipelineOrigin | undefined {
  const env = Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== ""));
  if (env.GITLAB_CI ?? env.CI_COMMIT_REF_NAME) return fromGitLab(env);
  if (env.GITHUB_ACTIONS ?? env.GITHUB_REF ?? env.GITHUB_HEAD_REF) return fromGitHub(env);
  return undefined;
}
