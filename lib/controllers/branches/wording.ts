import type { Environment, Status } from "@/lib/model/environment";
import type { Pending } from "@/lib/model/forge";
import type { Problem } from "@/lib/model/problem";
import { capitalise, shortCommit } from "@/lib/model/text";
import type { StatusState } from "@/lib/store/branch-note";
import { shareLink } from "./addresses";

/** What a request is told about one environment. `status` is absent until it is launched. */
export interface Told extends Partial<Pick<Environment, "status" | "commit" | "url">> {
  name: string;
  /** Already redacted. */
  problem?: Problem;
  warning?: Problem;
  pending?: Pending;
  /** Why it was torn down. */
  reason?: string;
}

const commitStates: Record<Status, StatusState> = {
  deploying: "pending",
  waiting: "pending",
  ready: "success",
  failed: "failure",
  sleeping: "success",
  deleting: "canceled",
  deleted: "canceled",
};

/** A branch decides this text. In a code span on one line it can be no markup, mention or quick action. */
function literal(text: string): string {
  return `\`${text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replaceAll("`", "'")
    .trim()
    .slice(0, 600)}\``;
}

function link(words: string, address: string | null | undefined): string[] {
  if (!address || !URL.canParse(address)) return [];
  const escaped = new URL(address).href.replace(/[()<>`\\ "]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return [`[${words}](${escaped})`];
}

/** The first renews and wakes. The second needs no sign-in. */
function linksTo(name: string, url: Told["url"]): string[] {
  const shared = shareLink(name);
  return shared ? [...link("Open the app", shared), ...link("Direct address", url)] : link("Open the app", url);
}

function section({ name, status, commit, url, problem, warning, pending, reason }: Told): string {
  const gone = status === "deleting" || status === "deleted";
  const links = status && !gone ? linksTo(name, url) : [];
  const state = `**${status ? capitalise(status) : "Not launched yet"}**${commit && !gone ? ` at ${literal(shortCommit(commit))}` : ""}`;
  const details = [
    problem && `Cause: ${literal(problem.message)}`,
    problem && `Fix: ${literal(problem.fix)}`,
    warning && `Note: ${literal(warning.message)}`,
    pending && `Pending: ${literal(`${pending.message} ${pending.fix}`)}`,
    reason && `Reason: ${literal(reason)}`,
  ].flatMap((line) => (line ? `- ${line}` : []));
  const heading = [`Review environment ${literal(name)}: ${state}`, ...links].join(" · ");
  return details.length > 0 ? `${heading}\n\n${details.join("\n")}` : heading;
}

/** Starts the project's one comment on a request. */
export function commentMarker(project: string): string {
  return `<!-- offshoot:${project} -->`;
}

export function commentBody(project: string, environments: Told[]): string {
  const sections =
    environments.length > 0 ? environments.slice(0, 20).map(section) : ["There is no review environment."];
  return [commentMarker(project), ...sections].join("\n\n");
}

/** GitHub takes at most 140 characters, and none outside Unicode's first plane. */
export function commitStatusOf(status: Status, cause?: string): { state: StatusState; description: string } {
  const text = cause ? `${capitalise(status)}: ${cause}` : capitalise(status);
  return {
    state: commitStates[status],
    description: text.replace(/[\s\p{Cc}\u{10000}-\u{10ffff}]+/gu, " ").slice(0, 140),
  };
}
