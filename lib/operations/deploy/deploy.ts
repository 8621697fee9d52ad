import type { Context } from "@/lib/operations/context";
import { Journal, storeWritten } from "@/lib/operations/runner/journal";
import { startLocked, type Stages, type Started } from "@/lib/operations/runner/started";
import { nameOf } from "@/lib/operations/target";
import { afterTeardown } from "@/lib/operations/teardown/settle";
import { problemsOf } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import type { DeployRequest, Result } from "@/lib/model/request";
import type { EnvironmentRecord } from "@/lib/store/record";
import { withinCaps } from "./caps";
import { refuseUnlessClear } from "./consent";
import { follow } from "./follow";
import { writeIntent } from "./intent";
import { draftDeploy, type Draft } from "./plan";
import { refuseUnlessApproved } from "./trust";
import { applyAndPrune } from "./writes";
import { withWritten } from "./written";

/** A pipeline may tear an environment down without waiting and launch it again at once. */
const TEARDOWN_TIMEOUT_MS = 60_000;

interface Deploying {
  draft: Draft;
  journal: Journal;
  record: EnvironmentRecord;
  operation: Operation;
}

async function write(
  locked: Context,
  { draft, journal, record, operation }: Deploying,
  isFollowed: () => boolean,
): Promise<Result> {
  // If this fails, the next deploy does it.
  const dropping = locked.store.dropOldRevisions(record).catch(() => undefined);
  const written = await applyAndPrune(locked, draft, record.rollout.policy, journal);
  const idle = withWritten(record, draft, written).rollout.tracked.length === 0;
  const outcome = written.problems.length > 0 ? "failed" : isFollowed() ? "running" : idle ? "ready" : "applied";
  if (outcome === "running") journal.note("follow", "running", "Rolling out");
  let ended = journal.advance(operation, outcome, written.problems);
  try {
    await storeWritten(locked, ended, (current) => withWritten(current, draft, written));
  } catch (error) {
    ended = journal.advance(operation, "failed", [...written.problems, ...problemsOf(error)]);
  }
  await dropping;
  const failed = ended.outcome === "failed";
  const status = failed ? "failed" : idle ? "ready" : "deploying";
  const problems = written.problems.length > 0 ? written.problems : ended.problems;
  return { ...draft.plan, status, revision: record.revision, url: record.url, problems, operation: ended };
}

export function deployStages(context: Context, locked: Context, deploying: Deploying): Stages {
  return {
    operation: deploying.operation,
    write: (isFollowed) => write(locked, deploying, isFollowed),
    follow: (written) => follow(context, deploying.journal, written),
  };
}

function startDeploy(context: Context, name: string, request: DeployRequest): Promise<Started> {
  return startLocked(context, name, async (locked) => {
    const journal = new Journal(context, name);
    const draft = await draftDeploy(locked, request, journal);
    refuseUnlessClear(draft.plan, request.digest);
    refuseUnlessApproved(draft.plan, request.options?.approve);
    context.report({ type: "plan", plan: draft.plan });
    journal.note("apply", "running", "Applying");
    const { record, operation } = await withinCaps(locked, draft, (counted) =>
      writeIntent(counted, request, draft, journal),
    );
    return deployStages(context, locked, { draft, journal, record, operation });
  });
}

/** Fetch, render, prepare, plan, apply, prune, follow. */
export async function beginDeploy(context: Context, request: DeployRequest): Promise<Started> {
  const name = nameOf(context, request);
  return afterTeardown(context, name, TEARDOWN_TIMEOUT_MS, () => startDeploy(context, name, request));
}
