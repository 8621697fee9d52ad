import type { EnvironmentState } from "@/lib/model/environment";
import type { Pending } from "@/lib/model/forge";
import { problem, type Problem } from "@/lib/model/problem";
import { shortCommit } from "@/lib/model/text";

/** What a wait knows. `state` is absent while there is no environment. */
export interface WaitFacts {
  name: string;
  /** Lower case, and perhaps short. */
  commit?: string;
  state?: EnvironmentState;
  /** What keeps a commit from being deployed, also before a launch. */
  pending?: Pending;
  /** The environment has existed during this wait. */
  existed: boolean;
  /** The commit has been deployed or been the branch's newest, so another that is deployed now came after it. */
  seen: boolean;
}

export type WaitVerdict =
  { type: "ready" } | { type: "failed"; problems: Problem[] } | { type: "waiting"; why: string };

/** A pipeline may have given a deploy a short id too. */
export function isSameCommit(wanted: string, commit: string | null | undefined): boolean {
  return Boolean(commit && (commit.startsWith(wanted) || (commit.length >= 7 && wanted.startsWith(commit))));
}

export function runsCommit(
  wanted: string,
  of: { commit: string | null; components?: { commit: string | null }[] },
): boolean {
  return [of, ...(of.components ?? [])].some(({ commit }) => isSameCommit(wanted, commit));
}

export function isStanding(state: EnvironmentState | undefined): state is EnvironmentState {
  return state !== undefined && state.status !== "deleting" && state.status !== "deleted";
}

function failed(code: string, message: string, fix: string): WaitVerdict {
  return { type: "failed", problems: [problem({ code, message, fix })] };
}

function ofRollout({ name, status, problems, cause, tests, testRun, checks }: EnvironmentState): WaitVerdict {
  if (status === "failed") return { type: "failed", problems };
  if (status === "sleeping") return failed("asleep", `${name} is asleep.`, `Wake it with \`offshoot wake ${name}\`.`);
  const check = checks?.find(({ state }) => state === "progressing");
  const detail = cause ?? (check && `${check.path} ${check.detail}.`);
  if (status !== "ready") return { type: "waiting", why: `${name} is ${status}${detail ? `: ${detail}` : "."}` };
  if (tests === "failed") return { type: "failed", problems: testRun?.problems ?? [] };
  if (tests === "due") return { type: "waiting", why: "Its tests are due. A server or `offshoot test` runs them." };
  return tests === "running" ? { type: "waiting", why: "Its tests are running." } : { type: "ready" };
}

/** Whether the deploy that a pipeline waits for is ready, can no longer become so, or is still to come. */
export function waitVerdict({ name, commit, state, pending, existed, seen }: WaitFacts): WaitVerdict {
  const standing = isStanding(state) ? state : undefined;
  if (standing && (commit === undefined || runsCommit(commit, standing))) return ofRollout(standing);
  if (existed && !standing) return failed("torn-down", `${name} was torn down.`, "Launch it again.");
  if (pending && (commit === undefined || isSameCommit(commit, pending.commit))) {
    const isFinal = pending.reason === "blocked" || pending.pipeline?.state === "failed";
    return isFinal ? failed("not-deployed", pending.message, pending.fix) : { type: "waiting", why: pending.message };
  }
  if (!standing || commit === undefined) return { type: "waiting", why: `There is no environment named ${name} yet.` };
  const running = standing.commit ? shortCommit(standing.commit) : "no commit";
  const isNewest = isSameCommit(commit, standing.latestCommit);
  if (!seen || isNewest) return { type: "waiting", why: `${name} runs ${running}, not yet ${shortCommit(commit)}.` };
  const message = `${shortCommit(commit)} was superseded: ${name} has gone on to ${running}.`;
  return failed("superseded", message, "Wait for the newer commit, in its own pipeline.");
}
