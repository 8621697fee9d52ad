import type { Context } from "@/lib/operations/context";
import { begin } from "@/lib/operations/begin";
import { isGuardRefusal } from "@/lib/operations/runner/guard";
import { toOffshootError } from "@/lib/model/error";
import { MergeRequest, Pending, type InboxOutcome } from "@/lib/model/forge";
import { KEPT_OBJECT } from "@/lib/model/plan";
import type { Command } from "@/lib/model/request";
import { shortCommit } from "@/lib/model/text";
import { environmentName } from "@/lib/sources/names";
import { blankNote, openRequestOf, type BranchNote, type Following } from "@/lib/store/branch-note";
import { isSameJson } from "@/lib/store/document";
import { stoppedTeardown, type RecordHead } from "@/lib/store/record";
import { callsForLaunch, isLive, liveRecords, noted, type Facts, type BranchAction } from "./decide";
import type { ProjectForge } from "./project-forge";
import { askRemote, survey, type BranchSurvey } from "./survey";

/** What came of one step. */
export interface Done {
  outcome: InboxOutcome;
  environment: string | null;
  detail: string;
  /** Worth a line in the inbox although no delivery asked for it. */
  news: boolean;
}

export interface Worker {
  context: Context;
  forge: ProjectForge;
}

/** What a record must say of its branch. A request that has ended stays, as the reason for the teardown. */
function followingOf({ name, following }: RecordHead, note: BranchNote): Following {
  const pending = note.pending[name];
  const last = note.requests.find(({ number }) => number === following?.request?.number) ?? following?.request;
  return {
    ...following,
    request: openRequestOf(note) ?? (last && MergeRequest.parse(last)),
    pending: pending && Pending.parse(pending),
  };
}

/** Whether a survey found anything to do or to write down. */
export function needsWork({ facts, steps }: BranchSurvey, stored: BranchNote): boolean {
  const note = noted(facts, steps);
  return (
    steps.some(({ action }) => action === "deploy" || action === "teardown") ||
    !isSameJson(note, stored) ||
    liveRecords(facts).some((record) => !isSameJson(followingOf(record, note), record.following ?? {}))
  );
}

function commandOf(step: BranchAction & { action: "deploy" | "teardown" }, { project, branch }: BranchNote): Command {
  const name = step.environment;
  if (step.action === "teardown") return { type: "teardown", name, request: { reason: step.reason } };
  // An update names no project, so it cannot bring back an environment that somebody has just torn down.
  const target = step.launch ? { project, branch } : { name };
  return { type: "deploy", request: { ...target, commit: step.commit, options: { redeploy: step.redeploy } } };
}

/** Takes one step. A refusal that waits for a person is put into `pending`. */
async function take(worker: Worker, step: BranchAction, facts: Facts, pending: BranchNote["pending"]): Promise<Done> {
  const { environment } = step;
  const before = facts.note.pending[environment];
  const waiting = ({ message, fix }: Pending): Done => ({
    outcome: "pending",
    environment,
    detail: `${message} ${fix}`,
    news: before?.message !== message,
  });
  if (step.action === "wait") return waiting(step.pending);
  if (step.action === "none") {
    const exists = liveRecords(facts).some(({ name }) => name === environment);
    return { outcome: "ignored", environment: exists ? environment : null, detail: step.why, news: false };
  }
  try {
    const { deployedAt } = facts.records.find(({ name }) => name === environment) ?? {};
    const guard = { push: step.action === "deploy", seen: { deployedAt } };
    const started = await begin({ ...worker.context, guard }, commandOf(step, facts.note));
    // A deploy that waits for its image must not keep the branch's next push from taking over.
    const written = started.until("applied");
    const [problem] = (await Promise.race([written, started.waiting ?? written]))?.problems ?? [];
    if (problem) return { outcome: "failed", environment, detail: `${problem.message} ${problem.fix}`, news: true };
    if (step.action === "teardown")
      return { outcome: "torn-down", environment, detail: `Tore down ${environment}. ${step.reason}.`, news: true };
    const verb = step.launch
      ? `Launched ${environment} at`
      : `${step.redeploy ? "Restarted" : "Updated"} ${environment} with`;
    return { outcome: "deployed", environment, detail: `${verb} ${shortCommit(step.commit)}.`, news: true };
  } catch (error) {
    if (isGuardRefusal(error)) return { outcome: "ignored", environment, detail: error.message, news: false };
    const refusal = toOffshootError(error);
    const { message, fix } = refusal.problems[0] ?? refusal;
    if (refusal.code === KEPT_OBJECT) {
      const record = facts.records.find(({ name }) => name === environment);
      const news = !record || stoppedTeardown(record)?.message !== message;
      return { outcome: "pending", environment, detail: `${message} ${fix}`, news };
    }
    const passes = refusal.class === "unavailable" || /^(being-deleted|no-such-environment)$/.test(refusal.code);
    if (step.action === "teardown" || passes)
      return { outcome: "failed", environment, detail: `${message} Offshoot looks again on its timer.`, news: true };
    const consent = refusal.code === "consent-needed";
    const refused: BranchNote["pending"][string] = {
      commit: step.commit,
      launch: step.launch,
      triedAt: facts.now,
      message: message.slice(0, 1000),
      reason: consent ? "consent" : "blocked",
      fix: consent ? "Give your consent in the preview." : fix.slice(0, 1000),
    };
    pending[environment] = refused;
    return waiting(refused);
  }
}

async function recordsOf({ context, forge }: Worker, branch: string): Promise<RecordHead[]> {
  const { project } = forge;
  const others = (context.index?.heads() ?? []).filter(
    (head) => head.project === project.name && head.branch === branch && isLive(head),
  );
  const names = new Set([environmentName(project, branch), ...others.map(({ name }) => name)]);
  return (await Promise.all([...names].map((name) => context.store.read(name)))).flatMap((record) => record ?? []);
}

async function unlessBraked(step: BranchAction, mayRemove: (name: string) => Promise<boolean>): Promise<BranchAction> {
  const { environment } = step;
  if (step.action !== "teardown" || (await mayRemove(environment))) return step;
  return {
    action: "none",
    environment,
    why: `${step.reason}, but the brake keeps ${environment} until an admin approves.`,
  };
}

/** Brings one branch's environments in step with the remote and the forge. The caller holds the branch's Lease. */
export async function reconcile(
  worker: Worker,
  branch: string,
  hinted: boolean,
  mayRemove: (name: string) => Promise<boolean>,
): Promise<Done[]> {
  const { context, forge } = worker;
  const notes = context.store.branchNotes;
  const key = environmentName(forge.project, branch);
  const [stored, records] = await Promise.all([notes.read(key), recordsOf(worker, branch)]);
  const before = stored ?? blankNote(forge.project.name, branch);
  const answered = await askRemote(context, forge);
  const found = await survey(context, forge, { note: before, records, answered, fresh: true, hinted });
  const { facts } = found;
  const steps = await Promise.all(found.steps.map((step) => unlessBraked(step, mayRemove)));
  const note = noted(facts, steps);
  const live = liveRecords(facts);

  const matters = stored || live.length > 0 || note.requests.some((request) => callsForLaunch(forge.config, request));
  // Deliveries and reports write to the note too, and what they wrote meanwhile is newer.
  const unlessChanged = <Key extends keyof BranchNote>(field: Key, current: BranchNote): BranchNote[Key] =>
    isSameJson(current[field], before[field]) ? note[field] : current[field];
  if (matters) {
    await notes.update(key, (current = before) => ({
      ...note,
      comments: current.comments,
      statuses: current.statuses,
      requests: unlessChanged("requests", current),
      pipeline: unlessChanged("pipeline", current),
    }));
  }

  const pending = { ...note.pending };
  const done: Done[] = [];
  for (const step of steps) done.push(await take(worker, step, facts, pending));
  if (!isSameJson(pending, note.pending)) await notes.update(key, (current = note) => ({ ...current, pending }));
  for (const { name, id } of live) {
    await context.store.update(name, (record) => {
      const following = followingOf(record, { ...note, pending });
      const stale = record.id === id && isLive(record) && !isSameJson(following, record.following ?? {});
      return stale ? { ...record, following } : undefined;
    });
  }
  if (answered || done.some(({ outcome }) => outcome !== "ignored")) return done;
  const detail = `${forge.troubleWith("remote") ?? "The remote did not answer."} Offshoot looks again on its timer.`;
  return [{ outcome: "failed", environment: live[0]?.name ?? null, detail, news: false }];
}
