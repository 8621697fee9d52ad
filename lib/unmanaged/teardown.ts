import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "@/lib/operations/context";
import { refuseIfStale } from "@/lib/operations/deploy/consent";
import { Journal } from "@/lib/operations/runner/journal";
import type { Started } from "@/lib/operations/runner/started";
import { DEFAULT_TIMEOUT } from "@/lib/operations/project-rules";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import { parseDuration } from "@/lib/model/duration";
import { OffshootError, problemsOf } from "@/lib/model/error";
import type { Operation, Outcome } from "@/lib/model/operation";
import { problem, type Problem } from "@/lib/model/problem";
import type { Result, TeardownRequest } from "@/lib/model/request";
import { count, enumerate } from "@/lib/model/text";
import type { Lister } from "@/lib/stack/listing";
import { holdersOf } from "@/lib/stack/remains";
import { deadlineAfter, type Deadline } from "./deadline";
import { draftOther, type Draft } from "./plan";
import { remainsOf, removeAll } from "./removal";
import { surveyOf } from "./survey";
import { targetOf } from "./target";

/** Gives what keeps the objects from going when the time is up, and nothing once they are gone. */
async function awaitGone(
  context: Context,
  journal: Journal,
  doomed: KubeObject[],
  isOver: Deadline,
): Promise<Problem[]> {
  let remains = doomed;
  let said: string | undefined;
  for (let pause = 100; ; pause = Math.min(pause * 1.5, 2000)) {
    remains = await remainsOf(context.cluster, remains);
    if (remains.length === 0) return [];
    const holders = remains.flatMap(holdersOf);
    if (isOver(holders)) {
      const message = `The time is up, and the cluster has yet to remove ${enumerate(remains.map(labelOf))}.`;
      const fix = "The cluster goes on deleting. Look again with `offshoot stale`.";
      return holders.length > 0 ? holders : [problem({ code: "timeout", message, fix })];
    }
    if (holders[0] && holders[0].message !== said) journal.note("follow", "running", (said = holders[0].message));
    await sleep(pause, undefined, { signal: context.signal });
  }
}

async function agreedDraft(context: Context, name: string, digest?: string, lister?: Lister): Promise<Draft> {
  const draft = await draftOther(context, name, lister);
  const { plan } = draft;
  const [blocker] = plan.blockers;
  if (blocker)
    throw new OffshootError({ ...blocker, class: "blocked", code: "blocked", problems: plan.blockers, plan });
  refuseIfStale(plan, digest);
  return draft;
}

/** Tears down an unmanaged environment or a leftover. With no record to write in, the activity has its history. */
export async function beginOtherTeardown(
  context: Context,
  name: string,
  request: TeardownRequest = {},
  { lister, heldMs }: { lister?: Lister; heldMs?: number } = {},
): Promise<Started> {
  const limitMs = parseDuration(request.timeout ?? DEFAULT_TIMEOUT);
  const target = targetOf(name, context.projects.discover);
  const journal = new Journal(context, name);
  // A launch of the same name could adopt a leftover's objects, so it has to wait.
  const queued = (holder: string): void => context.report({ type: "queued", holder });
  const lock = target.type === "leftover" && (await context.store.lock(target.environment, context.actor.name, queued));
  const release = async (): Promise<void> => (lock ? lock.release() : undefined);

  journal.note("plan", "running", "Planning");
  const { plan, doomed } = await agreedDraft(context, name, request.digest, lister).catch(async (error: unknown) => {
    await release();
    throw error;
  });
  const deletions = count(plan.changes.filter(({ action }) => action === "delete").length, "object");
  journal.note("plan", "done", `Planned to delete ${deletions}`);
  context.report({ type: "plan", plan });
  journal.note("prune", "running", "Deleting");
  const opened = journal.open({ type: "teardown", consents: [], reason: request.reason });

  function note(outcome: Outcome, problems: Problem[] = []): Operation {
    const operation = journal.advance(opened, outcome, problems);
    const { id, startedAt: time, endedAt, actor, type: action, reason } = operation;
    const about = { environment: name, project: plan.project, branch: plan.branch };
    const detail = problems[0]?.message ?? deletions;
    context.store.activity.add({ id, time, endedAt, actor, action, ...about, reason, outcome, detail });
    surveyOf(context)?.tornDown(operation);
    return operation;
  }
  function end(outcome: Outcome, problems: Problem[] = []): Result {
    const status = outcome === "deleted" ? "deleted" : "deleting";
    return { ...plan, status, revision: 0, url: null, problems, operation: note(outcome, problems) };
  }
  async function follow(): Promise<Result> {
    journal.note("follow", "running", "Waiting until all is gone");
    const problems = await awaitGone(context, journal, doomed, deadlineAfter(limitMs, heldMs)).catch(problemsOf);
    if (problems.length > 0) journal.note("follow", "failed", "Not all is gone");
    else journal.note("follow", "done", "All is gone");
    return end(problems.length > 0 ? "failed" : "deleted", problems);
  }

  const operation = note("running");
  let followed: Promise<Result> | undefined;
  const written = removeAll(lock ? context.cluster.until(lock.signal) : context.cluster, doomed)
    .finally(release)
    .then((problems) => {
      journal.note("prune", problems.length > 0 ? "failed" : "done", `Asked the cluster to delete ${deletions}`);
      return end(problems.length > 0 ? "failed" : followed ? "running" : "applied", problems);
    });
  return {
    operation,
    until: (wait) =>
      wait === "applied"
        ? written
        : (followed ??= written.then((result) => (result.operation.outcome === "failed" ? result : follow()))),
  };
}
