import type { Origin, ReasonCode, StaleReason } from "@/lib/model/cleanup";
import type { Environment } from "@/lib/model/environment";
import { isExpired } from "@/lib/model/expiry";
import type { MergeRequest } from "@/lib/model/forge";
import { count } from "@/lib/model/text";

/** All that the rules know of one environment. Times are milliseconds since the epoch. */
export interface StaleCandidate {
  row: Environment;
  origin: Origin;
  /** Since when it has had its status. */
  statusSince: number;
  /** Its last deploy that did not merely follow a fallback. */
  deployedAt: number;
  /** Why an unattended teardown left it alone. */
  stopped?: string;
  /** Its remote was asked after its last deploy, and has no such branch or tag. */
  branchDeleted?: boolean;
  /** Its branch's last request, if none is open. */
  ended?: Pick<MergeRequest, "state" | "reference" | "title"> & { endedAt?: number };
  /** Of an unmanaged one: its name fits no branch, it may be serving, it has nothing in it. */
  unmatched?: boolean;
  running?: boolean;
  empty?: boolean;
}

export interface Thresholds {
  now: number;
  notDeployedMs: number;
  failedMs: number;
}

type Finding = { code: ReasonCode; label: string; detail?: string | null; since: number };
type Rule = (candidate: StaleCandidate, thresholds: Thresholds) => Finding | false | undefined;

const DAY_MS = 864e5;
/** A teardown that names no cause is only slow, until it has taken this long. */
const SLOW_MS = 15 * 60_000;
const units = Object.entries({ day: DAY_MS, hour: 36e5, minute: 6e4 });

function lasting(milliseconds: number): string {
  const [unit, size] = units.find(([, each]) => milliseconds >= each) ?? ["second", 1000];
  return count(Math.floor(milliseconds / size), unit);
}

const stuck: Rule = ({ row: { status, cause }, statusSince: since }, { now }) =>
  status === "deleting" &&
  (cause !== null || now - since > SLOW_MS) && { code: "stuck", label: "Teardown stuck", detail: cause, since };

const stopped: Rule = ({ stopped: detail, statusSince: since }) =>
  detail !== undefined && { code: "stuck", label: "Teardown needs consent", detail, since };

const leftover: Rule = (candidate) =>
  candidate.origin === "leftover" && {
    code: "leftover",
    label: "No record",
    detail: "This installation made it, and has no record of it. Recover takes it back.",
    since: candidate.deployedAt,
  };

const expired: Rule = ({ row }, { now }) =>
  isExpired(row, now) && { code: "expired", label: "Expired", since: Date.parse(row.expiresAt ?? "") };

/** Somebody who deployed it after its request had ended still has a use for it. */
const ended: Rule = (candidate) => {
  if (!candidate.ended) return undefined;
  const { state, reference, title, endedAt = candidate.deployedAt } = candidate.ended;
  if (state === "open" || endedAt < candidate.deployedAt) return undefined;
  return { code: state, label: `${reference} ${state}`, detail: title, since: endedAt };
};

const branchDeleted: Rule = (candidate) =>
  candidate.branchDeleted && { code: "branch-deleted", label: "Branch deleted", since: candidate.deployedAt };

const failed: Rule = ({ row, statusSince }, { now, failedMs }) =>
  row.status === "failed" &&
  now - statusSince >= failedMs && {
    code: "failed",
    label: `Failed for ${lasting(now - statusSince)}`,
    detail: row.cause,
    since: statusSince + failedMs,
  };

const notDeployed: Rule = (candidate, { now, notDeployedMs }) =>
  now - candidate.deployedAt >= notDeployedMs && {
    code: "not-deployed",
    label: `Not deployed for ${lasting(now - candidate.deployedAt)}`,
    since: candidate.deployedAt + notDeployedMs,
  };

/** A pipeline may make the namespace well before it deploys into it. */
const empty: Rule = (candidate, { now }) =>
  candidate.empty &&
  now - candidate.deployedAt >= DAY_MS && {
    code: "empty",
    label: "Runs nothing",
    since: candidate.deployedAt + DAY_MS,
  };

const noBranch: Rule = (candidate) =>
  candidate.unmatched && { code: "no-branch", label: "Matches no branch", since: candidate.deployedAt };

const rules = [leftover, stopped, expired, ended, branchDeleted, failed, notDeployed, empty, noBranch];

/** Why an environment is stale, the gravest first. */
export function reasonsOf(candidate: StaleCandidate, thresholds: Thresholds): StaleReason[] {
  const { row, running } = candidate;
  // One that is going stays in the queue until it is gone.
  const applying = stuck(candidate, thresholds) ? [stuck] : row.pin ? [] : rules;
  const found: Finding[] = [];
  for (const rule of applying) {
    const finding = rule(candidate, thresholds);
    if (finding) found.push(finding);
  }
  // A slug is a guess at how an old script named things, and alone it proves nothing against a running app.
  if (running !== false && found.every(({ code }) => code === "no-branch")) return [];
  return found.map(({ code, label, detail, since }) => ({
    code,
    label,
    detail: detail ?? undefined,
    since: new Date(since).toISOString(),
  }));
}
