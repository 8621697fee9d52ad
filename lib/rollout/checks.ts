import { z } from "zod";
import { AddressCheck, type CheckStatus } from "@/lib/model/checks";
import { ObjectRef } from "@/lib/model/plan";
import { Problem } from "@/lib/model/problem";
import type { Assessment } from "./assessment";
import { timeouts } from "./finding";
import type { RolloutPolicy } from "./tracked";

/** One check's last answer. It has passed if it has no problems. */
export const CheckAnswer = z.object({ detail: z.string(), problems: z.array(Problem) });
export type CheckAnswer = z.infer<typeof CheckAnswer>;

/** A deploy's checks, as its record has them. The answers are stored, so that every process reads the same status. */
export const RolloutChecks = z.object({
  wanted: z.array(AddressCheck),
  address: z.string(),
  /** The environment's own hosts, to which a redirect is followed. */
  hosts: z.array(z.string()),
  /** The Ingresses and routes that serve the address. */
  routes: z.array(ObjectRef.extend({ file: z.string().optional(), line: z.number().int().optional() })),
  /** They count only while `of` is the rollout's start. `since` is when it was first asked. */
  asked: z.object({ of: z.string(), since: z.string(), answers: z.array(CheckAnswer) }).optional(),
});
export type RolloutChecks = z.infer<typeof RolloutChecks>;

/** An ingress controller takes a moment to learn of new pods, so the first answers are not shown as a problem. */
const QUIET_MS = 5000;

interface Rollout {
  startedAt: string;
  policy: RolloutPolicy;
  checks?: RolloutChecks;
}

export function askedIn({ checks, startedAt }: Rollout): RolloutChecks["asked"] {
  return checks?.asked?.of === startedAt ? checks.asked : undefined;
}

/** Whether the rollout has checks that have yet to pass. Once they have, they are not asked again. */
export function hasOpenChecks(rollout: Rollout): boolean {
  const passed = askedIn(rollout)?.answers.every(({ problems }) => problems.length === 0);
  return rollout.checks !== undefined && !passed;
}

/** A wait for images does not count, and pods that are ready only just in time leave the checks a little more. */
function deadlineOf({ startedAt, policy: { timeoutMs, waitForImageMs } }: Rollout, since: number): number {
  const start = Math.min(since, Date.parse(startedAt) + waitForImageMs);
  return Math.max(start + timeoutMs, since + Math.min(timeouts.grace, timeoutMs / 10));
}

/** Holds a rollout whose workloads are ready back until its checks have passed, and fails it at its timeout. */
export function withChecks(assessment: Assessment, rollout: Rollout, now: number): Assessment {
  if (assessment.state !== "ready" || !hasOpenChecks(rollout)) return assessment;
  const asked = askedIn(rollout);
  const deadline = asked ? deadlineOf(rollout, Date.parse(asked.since)) : Infinity;
  // Several checks of one address often have the same cause.
  const causes = new Map(asked?.answers.flatMap(({ problems }) => problems.map((one) => [one.message, one])));
  const judged = { ...assessment, awaitsChecks: true, problems: [...causes.values(), ...assessment.problems] };
  if (now >= deadline) return { ...judged, state: "failed" };
  const quietUntil = asked ? Math.min(Date.parse(asked.since) + QUIET_MS, deadline) : Infinity;
  const [problems, next] = now < quietUntil ? [assessment.problems, quietUntil] : [judged.problems, deadline];
  return { ...judged, problems, state: "deploying", recheckAt: Math.min(assessment.recheckAt ?? Infinity, next) };
}

export function checkStatuses(
  rollout: Rollout,
  assessment: Pick<Assessment, "state" | "awaitsChecks"> | undefined,
): CheckStatus[] | undefined {
  const answers = askedIn(rollout)?.answers;
  return rollout.checks?.wanted.map(({ path }, index) => {
    const answer = answers?.[index];
    if (answer?.problems.length === 0) return { path, state: "passed", detail: answer.detail };
    if (!assessment?.awaitsChecks) return { path, state: "pending", detail: "is asked once the workloads are ready" };
    const state = assessment.state === "failed" ? "failed" : "progressing";
    return { path, state, detail: answer?.detail ?? "is being asked" };
  });
}
