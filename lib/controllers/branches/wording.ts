import type { CommitRange } from "@/lib/model/commits";
import type { Environment, Status } from "@/lib/model/environment";
import type { Pending } from "@/lib/model/forge";
import { commitsMarkdown, markdownLink as link, markdownLiteral as literal } from "@/lib/model/markdown";
import type { Problem } from "@/lib/model/problem";
import type { TestsState } from "@/lib/model/tests";
import { capitalise, shortCommit } from "@/lib/model/text";
import type { StatusState } from "@/lib/store/branch-note";
import { shareLink } from "./addresses";

/** What a request is told about one environment. `status` is absent until it is launched. */
export interface Told extends Partial<Pick<Environment, "status" | "commit" | "url" | "tests">> {
  name: string;
  /** `commit` is of the request's branch, and not of a fallback or an override. */
  runsRequest?: boolean;
  /** Already redacted. */
  problem?: Problem;
  warning?: Problem;
  pending?: Pending;
  /** Why it was torn down. */
  reason?: string;
  /** The current revision, unless that is the first. */
  revision?: number;
  /** That revision's. They are not in memory, so they are read only for a comment that is being written. */
  commits?: CommitRange[];
}

/** Characters, for all of a comment's commits. GitHub takes 65,536 in all. */
const COMMITS_ROOM = 20_000;

const commitStates: Record<Status, StatusState> = {
  deploying: "pending",
  waiting: "pending",
  ready: "success",
  failed: "failure",
  sleeping: "success",
  deleting: "canceled",
  deleted: "canceled",
};

/** What the tests make of a commit whose environment is up. */
const testStates: Partial<Record<TestsState, { state: StatusState; words: string }>> = {
  due: { state: "pending", words: "tests are due" },
  running: { state: "pending", words: "tests are running" },
  passed: { state: "success", words: "tests passed" },
  failed: { state: "failure", words: "tests failed" },
};

function verdictOf(status: Status, tests: TestsState | undefined): { state: StatusState; words: string } {
  const ofTests = commitStates[status] === "success" && tests && testStates[tests];
  if (!ofTests) return { state: commitStates[status], words: capitalise(status) };
  return { state: ofTests.state, words: `${capitalise(status)}, ${ofTests.words}` };
}

/** The first renews and wakes. The second needs no sign-in. */
function linksTo(name: string, url: Told["url"]): string[] {
  const shared = shareLink(name);
  return shared ? [...link("Open the app", shared), ...link("Direct address", url)] : link("Open the app", url);
}

function section(
  { name, status, commit, url, problem, warning, pending, reason, revision, commits, tests }: Told,
  room: number,
): string {
  const gone = status === "deleting" || status === "deleted";
  const links = status && !gone ? linksTo(name, url) : [];
  const state = `**${status ? verdictOf(status, tests).words : "Not launched yet"}**${commit && !gone ? ` at ${literal(shortCommit(commit))}` : ""}`;
  const details = [
    problem && `Cause: ${literal(problem.message)}`,
    problem && `Fix: ${literal(problem.fix)}`,
    warning && `Note: ${literal(warning.message)}`,
    pending && `Pending: ${literal(`${pending.message} ${pending.fix}`)}`,
    reason && `Reason: ${literal(reason)}`,
  ].flatMap((line) => (line ? `- ${line}` : []));
  const heading = [`Review environment ${literal(name)}: ${state}`, ...links].join(" · ");
  const changed = commits ? [`What changed in revision ${revision}:`, commitsMarkdown(commits, room)] : [];
  return [heading, details.join("\n"), ...changed].filter(Boolean).join("\n\n");
}

/** Starts the project's one comment on a request. */
export function commentMarker(project: string): string {
  return `<!-- offshoot:${project} -->`;
}

export function commentBody(project: string, environments: Told[]): string {
  const sections = environments.slice(0, 20).map((told, _, all) => section(told, COMMITS_ROOM / all.length));
  return [commentMarker(project), ...(sections.length > 0 ? sections : ["There is no review environment."])].join(
    "\n\n",
  );
}

/** GitHub takes at most 140 characters, and none outside Unicode's first plane. */
export function commitStatusOf(
  status: Status,
  cause?: string,
  tests?: TestsState,
): { state: StatusState; description: string } {
  const { state, words } = verdictOf(status, tests);
  const text = cause ? `${words}: ${cause}` : words;
  return {
    state,
    description: text.replace(/[\s\p{Cc}\u{10000}-\u{10ffff}]+/gu, " ").slice(0, 140),
  };
}
