import type { Environment, EnvironmentState, Status, TimelineEntry, Workload } from "@/lib/model/environment";
import { JobRun } from "@/lib/model/job-run";
import type { Operation } from "@/lib/model/operation";
import { HIDDEN } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { isChanging, isWriting } from "@/lib/model/writing";
import { ownNameOf } from "@/lib/sources/names";
import type { Assessment } from "@/lib/rollout/assessment";
import { checkStatuses, hasOpenChecks } from "@/lib/rollout/checks";
import type { Redactor } from "@/lib/stack/redactor";
import { stoppedTeardown, type RecordHead } from "@/lib/store/record";
import { branchFacts, commitFacts, imageWarnings, pipelineWarnings } from "./branch-status";
import { copyingWarnings, halfCopied } from "./clone-status";
import { testFacts } from "./test-status";

/** The inputs from which an environment's state is computed. */
export interface Observation {
  head: RecordHead;
  /** Absent until the live objects are known. */
  assessment?: Pick<Assessment, "state" | "workloads" | "problems" | "warnings" | "pods" | "awaitsChecks">;
  /** The newest operation says that it is writing, and nobody holds its Lease. */
  interrupted?: boolean;
  /** Why objects that the rollout waits for cannot be read. */
  unreadable?: Problem[];
  timeline?: TimelineEntry[];
  redactor?: Pick<Redactor, "text" | "problem">;
}

const LONGEST_CAUSE = 300;

const verbatim: NonNullable<Observation["redactor"]> = { text: (text) => text, problem: (found) => found };

/** Hides all text from the cluster while the secret parameters are not known, since it may hold one. */
const withholding: NonNullable<Observation["redactor"]> = {
  text: () => HIDDEN,
  problem: ({ code, object, file, line }) => ({
    ...problem({
      code,
      object,
      message: `${object ?? "The environment"} has a problem whose text may hold a secret parameter.`,
      fix: "If this message stays, check that your account may read Secrets in Offshoot's control namespace.",
    }),
    file,
    line,
  }),
};

export function writingOperation(head: RecordHead): Operation | undefined {
  const [newest] = head.operations;
  return newest && isWriting(newest) ? newest : undefined;
}

function changingOperation({ operations: [newest] }: RecordHead): Operation | undefined {
  return newest && isChanging(newest) ? newest : undefined;
}

/** Identifies the current attempt of the writing operation. The id alone stays the same when it is resumed. */
export function attemptOf(head: RecordHead): string | undefined {
  const writing = writingOperation(head);
  return writing && `${writing.id}/${writing.resumed ?? 0}`;
}

/** Whether the status is up to the live objects, and not to the record alone. */
export function isRollingOut(head: RecordHead): boolean {
  return head.intent === "running" && !changingOperation(head) && !head.copying?.stopped;
}

const redo: Partial<Record<Operation["type"], string>> = {
  teardown: "Tear the environment down",
  reset: "Reset it",
  clone: "Clone it",
  sleep: "Put it to sleep",
  wake: "Wake it",
  test: "Run the tests",
  run: "Run it",
};

export function interruptionOf({ type, actor }: Operation): Problem {
  return problem({
    code: "interrupted",
    message: `The ${type} by ${actor} was interrupted before it had finished.`,
    evidence: ["The process that ran it no longer holds the environment's Lease."],
    fix: `${redo[type] ?? "Deploy"} again; it carries on from what is there.`,
  });
}

/**
 * The first rule that applies decides, so what the record says outranks the live objects: the old pods may look well
 * after a failed apply, and a sleeping environment has none.
 */
function verdict(observed: Observation, found: Problem[]): { status: Status; problems: Problem[] } {
  const { head, assessment, interrupted, unreadable = [] } = observed;
  const writing = changingOperation(head);
  if (head.intent === "deleted") return { status: "deleted", problems: [] };
  if (writing && interrupted) return { status: "failed", problems: [interruptionOf(writing)] };
  // A teardown that was stopped does not go on by itself, unlike one that a finalizer holds.
  const isStopped = head.failure.some(({ code }) => code === "cancelled" || code === "interrupted");
  if (head.intent === "deleting") return { status: isStopped ? "failed" : "deleting", problems: head.failure };
  if (writing && head.waitingFor) return { status: "waiting", problems: head.waitingFor };
  if (writing) return { status: writing.type === "teardown" ? "deleting" : "deploying", problems: [] };
  if (head.clone?.due === "copy")
    return { status: "failed", problems: [...head.failure, halfCopied(head.name, head.clone)] };
  if (head.failure.length > 0) return { status: "failed", problems: head.failure };
  if (head.intent === "sleeping") return { status: "sleeping", problems: [] };
  if (head.copying?.stopped) return { status: "deploying", problems: [] };
  if (unreadable.length > 0) return { status: "failed", problems: [...unreadable, ...found] };
  // The assessment may be from before the record's last change.
  if (assessment?.state === "ready" && hasOpenChecks(head.rollout)) return { status: "deploying", problems: found };
  return { status: assessment?.state ?? "deploying", problems: found };
}

function causeOf([first]: Problem[]): string | null {
  if (!first) return null;
  return first.message.length > LONGEST_CAUSE ? `${first.message.slice(0, LONGEST_CAUSE - 1)}…` : first.message;
}

function workloadsOf({ head, assessment, interrupted }: Observation): Workload[] {
  if (!assessment || head.intent !== "running") return [];
  const isStopped = head.sleep ?? head.copying?.stopped;
  if ((!changingOperation(head) || interrupted) && !head.copying?.stopped) return assessment.workloads;
  // These were judged against the last revision, which is being replaced, or asleep, when 0 of 0 pods are ready.
  return assessment.workloads.map((workload) =>
    workload.state === "ready" && !(isStopped && workload.desired === 0)
      ? workload
      : { ...workload, state: "progressing", note: undefined },
  );
}

function operationsOf({ head, interrupted }: Observation): Operation[] {
  const writing = writingOperation(head);
  if (!writing || !interrupted) return head.operations;
  const steps = writing.steps.map((step) => (step.state === "running" ? { ...step, state: "failed" as const } : step));
  return [{ ...writing, steps, outcome: "failed", problems: [interruptionOf(writing)] }, ...head.operations.slice(1)];
}

export function stateOf(observed: Observation): EnvironmentState {
  const { head, assessment, timeline = [] } = observed;
  const redactor = observed.redactor ?? (head.hasSecretParameters ? withholding : verbatim);
  const redacted = (problems: Problem[] = []): Problem[] => problems.map((found) => redactor.problem(found));
  const { status, problems } = verdict(observed, redacted(assessment?.problems));
  const asleep = head.intent === "sleeping" ? head.sleep : undefined;
  const stopped = stoppedTeardown(head);
  const operations = operationsOf(observed);
  return {
    name: head.name,
    id: head.id,
    namespace: head.namespace,
    project: head.project,
    branch: head.branch,
    commit: head.commit,
    commitMessage: head.commitMessage,
    ...commitFacts(head),
    managed: true,
    ...ownNameOf(head),
    status,
    cause: causeOf(problems),
    labels: head.labels,
    owner: head.owner,
    ownerId: head.ownerId,
    ownedByAuthor: head.ownedByAuthor,
    url: head.url,
    revision: head.revision,
    createdAt: head.createdAt,
    deployedAt: head.deployedAt,
    openedAt: head.opened?.at,
    expiresAt: head.expiresAt,
    removesAt: head.grace && head.grace.of === head.expiresAt ? head.grace.until : undefined,
    hold: head.hold,
    pin: head.pin,
    sleep: asleep && { since: asleep.since, cause: asleep.cause, by: asleep.by },
    ...branchFacts(head),
    ...testFacts(head, operations[0]),
    jobRun: head.jobRun && JobRun.parse(head.jobRun),
    problems,
    warnings: [
      ...(stopped ? [stopped] : []),
      ...copyingWarnings(head),
      ...(isRollingOut(head)
        ? [...redacted(assessment?.warnings), ...imageWarnings(head), ...pipelineWarnings(head)]
        : (asleep?.warnings ?? [])),
    ],
    workloads: workloadsOf(observed).map((workload) => ({
      ...workload,
      images: workload.images.map((image) => redactor.text(image)),
      note: workload.note && redactor.text(workload.note),
    })),
    checks: head.intent === "running" ? checkStatuses(head.rollout, assessment) : undefined,
    pods: status === "deleted" ? [] : (assessment?.pods ?? []),
    timeline: timeline.map((entry) => ({ ...entry, message: redactor.text(entry.message) })),
    operations,
  };
}

/** An environment whose record cannot be read: it is damaged, or of a newer format. */
export function unreadableState(name: string, createdAt: string, problems: Problem[]): EnvironmentState {
  return {
    name,
    namespace: "",
    project: null,
    branch: null,
    commit: null,
    commitMessage: null,
    latestCommit: null,
    managed: true,
    status: "failed",
    cause: causeOf(problems),
    labels: {},
    owner: "",
    url: null,
    revision: 0,
    createdAt,
    deployedAt: createdAt,
    expiresAt: null,
    problems,
    warnings: [],
    workloads: [],
    pods: [],
    timeline: [],
    operations: [],
  };
}

/** The state of an environment whose record was deleted without leaving a tombstone. */
export function removedState(last: EnvironmentState): EnvironmentState {
  return { ...last, status: "deleted", cause: null, problems: [], warnings: [], workloads: [], pods: [] };
}

export function rowOf(state: EnvironmentState): Environment {
  const { problems, warnings, workloads, checks, testRun, jobRun, pods, timeline, operations, ...row } = state;
  return row;
}
