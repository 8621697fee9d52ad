import type { ComponentCommits } from "@/lib/model/component";
import { allComponents } from "@/lib/model/component-commits";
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
  /** What keeps the environment from being launched. */
  launch?: Pending;
  /** The environment has existed during this wait. */
  existed: boolean;
  /** The commit has been deployed or been the branch's newest, so another that is deployed now came after it. */
  seen: boolean;
}

export type WaitVerdict =
  { type: "ready" } | { type: "failed"; problems: Problem[] } | { type: "waiting"; why: string };

/** A pipeline may have given a deploy a short id too. */
function isSameCommit(wanted: string, commit: string | null | undefined): boolean {
  return Boolean(commit && (commit.startsWith(wanted) || (commit.length >= 7 && wanted.startsWith(commit))));
}

/** A push to a monorepo is deployed also by a component whose folders it has not touched, as its `head`. */
export function hasCommit(wanted: string, running: ComponentCommits & { commit: string | null }): boolean {
  const commits = allComponents(running).flatMap(({ commit, head }) => [commit, head]);
  return [running.commit, ...commits].some((commit) => isSameCommit(wanted, commit));
}

export function isNewestCommit(wanted: string, state: EnvironmentState): boolean {
  return [state, ...allComponents(state)].some(({ latestCommit }) => isSameCommit(wanted, latestCommit));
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
export function waitVerdict({ name, commit, state, launch, existed, seen }: WaitFacts): WaitVerdict {
  const standing = isStanding(state) ? state : undefined;
  if (standing && (commit === undefined || hasCommit(commit, standing))) return ofRollout(standing);
  if (existed && !standing) return failed("torn-down", `${name} was torn down.`, "Launch it again.");
  const pending = (standing ? [standing, ...allComponents(standing)].map((each) => each.pending) : [launch]).find(
    (each) => each && (commit === undefined || isSameCommit(commit, each.commit)),
  );
  if (pending) {
    const isFinal = pending.reason === "blocked" || pending.pipeline?.state === "failed";
    return isFinal ? failed("not-deployed", pending.message, pending.fix) : { type: "waiting", why: pending.message };
  }
  if (!standing || commit === undefined) return { type: "waiting", why: `There is no environment named ${name} yet.` };
  const running = standing.commit ? shortCommit(standing.commit) : "no commit";
  const isNewest = isNewestCommit(commit, standing);
  if (!seen || isNewest) return { type: "waiting", why: `${name} runs ${running}, not yet ${shortCommit(commit)}.` };
  const message = `${shortCommit(commit)} was superseded: ${name} has gone on to ${running}.`;
  return failed("superseded", message, "Wait for the newer commit, in its own pipeline.");
}
