import { callsForLaunch, liveRecords, requestsIn, type BranchFacts } from "@/lib/controllers/rules/branch-facts";
import { attemptedCommits } from "@/lib/controllers/rules/commits";
import { SOURCE } from "@/lib/model/component-commits";
import { outageOf, requireReachable } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { begin } from "@/lib/operations/begin";
import { isGuardRefusal } from "@/lib/operations/runner/guard";
import { toOffshootError } from "@/lib/model/error";
import type { InboxOutcome, Pending } from "@/lib/model/forge";
import { KEPT_OBJECT } from "@/lib/model/plan";
import type { Command } from "@/lib/model/request";
import { shortCommit } from "@/lib/model/text";
import { environmentName, noteKey } from "@/lib/sources/names";
import type { BranchNote } from "@/lib/store/branch-note";
import { isSameJson } from "@/lib/store/document";
import { isLive, stoppedTeardown } from "@/lib/store/record";
import { launchContext, placeOfLaunch, recordsOf } from "./environments";
import { askRemotes, readFacts } from "./facts";
import { forgesOf, type ProjectForge } from "./project-forge";
import { updatedFollowing, nextNotes, stepsOf, storedAs, type BranchStep } from "./steps";

/** What came of one step. */
export interface BranchResult {
  outcome: InboxOutcome;
  environment: string | null;
  detail: string;
  /** Worth a line in the inbox although no delivery asked for it. */
  news: boolean;
}

function commandOf(step: BranchStep & { type: "deploy" | "teardown" }, { project, branch }: BranchNote): Command {
  const name = step.environment;
  if (step.type === "teardown") return { type: "teardown", name, request: { reason: step.reason } };
  // An update names no project, so it cannot bring back an environment that somebody has just torn down.
  const target = step.launch ? { project, branch } : { name };
  const commits = step.commits ? { commits: step.commits } : { commit: step.commit };
  return { type: "deploy", request: { ...target, ...commits, options: { redeploy: step.redeploy } } };
}

/** Takes one step. A refusal that waits for a person is put into `pending`. */
async function take(
  context: Context,
  step: BranchStep,
  facts: BranchFacts,
  pending: BranchNote["pending"],
): Promise<BranchResult> {
  const { environment } = step;
  const before = facts.note.pending[environment];
  const waiting = ({ message, fix }: Pending): BranchResult => ({
    outcome: "pending",
    environment,
    detail: `${message} ${fix}`,
    news: before?.message !== message,
  });
  if (step.type === "wait") return waiting(step.pending);
  if (step.type !== "deploy" && step.type !== "teardown") {
    const exists = liveRecords(facts).some(({ name }) => name === environment);
    return {
      outcome: "ignored",
      environment: exists ? environment : null,
      detail: step.type === "none" ? step.why : "",
      news: false,
    };
  }
  const record = facts.records.find(({ name }) => name === environment);
  try {
    const background = step.type === "deploy" && step.background;
    const guard = { push: step.type === "deploy", background, seen: { deployedAt: record?.deployedAt } };
    const started = await begin({ ...(await requireReachable(context)), guard }, commandOf(step, facts.note));
    // A deploy that waits for its image must not keep the branch's next push from taking over.
    const written = started.until("applied");
    const [problem] = (await Promise.race([written, started.waiting ?? written]))?.problems ?? [];
    if (problem) return { outcome: "failed", environment, detail: `${problem.message} ${problem.fix}`, news: true };
    if (step.type === "teardown")
      return { outcome: "torn-down", environment, detail: `Tore down ${environment}. ${step.reason}.`, news: true };
    const verb = step.launch
      ? `Launched ${environment} at`
      : `${step.redeploy ? "Restarted" : "Updated"} ${environment} with`;
    const commit = [step.commits && (step.repository ?? SOURCE), shortCommit(step.commit)].filter(Boolean).join(" ");
    // A line for each environment that follows a fallback would push all else out of the inbox.
    return { outcome: "deployed", environment, detail: `${verb} ${commit}.`, news: !background };
  } catch (error) {
    if (isGuardRefusal(error)) return { outcome: "ignored", environment, detail: error.message, news: false };
    const refusal = toOffshootError(error);
    const { message, fix } = refusal.problems[0] ?? refusal;
    if (refusal.code === KEPT_OBJECT) {
      const news = !record || stoppedTeardown(record)?.message !== message;
      return { outcome: "pending", environment, detail: `${message} ${fix}`, news };
    }
    const passes = refusal.class === "unavailable" || /^(being-deleted|no-such-environment)$/.test(refusal.code);
    if (step.type === "teardown" || passes)
      return { outcome: "failed", environment, detail: `${message} Offshoot looks again on its timer.`, news: true };
    const consent = refusal.code === "consent-needed";
    const refused: BranchNote["pending"][string] = {
      commit: step.commit,
      repository: step.repository,
      commits: attemptedCommits(step),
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

async function unlessBraked(step: BranchStep, mayRemove: (name: string) => Promise<boolean>): Promise<BranchStep> {
  const { environment } = step;
  if (step.type !== "teardown" || (await mayRemove(environment))) return step;
  return {
    type: "none",
    at: Infinity,
    environment,
    why: `${step.reason}, but the brake keeps ${environment} until an admin approves.`,
  };
}

/** Deliveries and reports write to a note too, and what they wrote since it was `before` is newer. */
function storeNote({ store }: Context, note: BranchNote, before: BranchNote): Promise<unknown> {
  const unlessChanged = <Key extends keyof BranchNote>(field: Key, current: BranchNote): BranchNote[Key] =>
    isSameJson(current[field], before[field]) ? note[field] : current[field];
  return store.branchNotes.update(noteKey(note.project, note.branch, note.repository), (current = before) => ({
    ...note,
    comments: current.comments,
    statuses: current.statuses,
    requests: unlessChanged("requests", current),
    pipeline: unlessChanged("pipeline", current),
  }));
}

/** Brings one branch's environments in step with the remote and the forge. The caller holds the branch's Lease. */
export async function reconcileBranch(
  context: Context,
  forge: ProjectForge,
  branch: string,
  hinted: boolean,
  mayRemove: (name: string) => Promise<boolean>,
): Promise<BranchResult[]> {
  const notes = context.store.branchNotes;
  const key = environmentName(forge.project, branch);
  const forges = forgesOf(forge.project, context.clock);
  const reading = forges.map(({ repository }) => notes.read(noteKey(forge.project.name, branch, repository.name)));
  const [placed, ...found] = await Promise.all([recordsOf(context, forge.project, branch), ...reading]);
  const records = [...placed.values()].map(({ record }) => record);
  const stored = found.flatMap((each) => each ?? []);
  const answered = await askRemotes(context, forges);
  const known = { branch, notes: stored, records, answered, fresh: true, hinted, asked: new Map() };
  const facts = await readFacts(context, forge, known);
  const steps = await Promise.all(stepsOf(facts).map((step) => unlessBraked(step, mayRemove)));
  const [note, ...others] = nextNotes(facts, steps);
  const live = liveRecords(facts);

  if (stored.length + live.length > 0 || requestsIn(facts).some((request) => callsForLaunch(forge.config, request))) {
    const changed = others.filter((each) => !isSameJson(each, storedAs(each, stored)));
    await Promise.all([note, ...changed].map((each) => storeNote(context, each, storedAs(each, stored))));
  }

  const pending = { ...note.pending };
  const results: BranchResult[] = [];
  for (const step of steps) {
    const there =
      step.type === "deploy" && step.launch
        ? await placeOfLaunch(context, forge.project, step.environment)
        : placed.get(step.environment)?.context;
    results.push(await take(there ?? launchContext(context, forge.project), step, facts, pending));
  }
  if (!isSameJson(pending, note.pending)) await notes.update(key, (current = note) => ({ ...current, pending }));
  for (const { name, id } of live) {
    const there = placed.get(name)?.context ?? context;
    if (outageOf(there)) continue;
    await there.store.update(name, (record) => {
      const following = updatedFollowing(record, facts, pending);
      const stale = record.id === id && isLive(record) && !isSameJson(following, record.following ?? {});
      return stale ? { ...record, following } : undefined;
    });
  }
  const away = forges.find((each) => !answered.has(each));
  if (!away || results.some(({ outcome }) => outcome !== "ignored")) return results;
  const detail = `${away.troubleWith("remote") ?? "The remote did not answer."} Offshoot looks again on its timer.`;
  return [{ outcome: "failed", environment: live[0]?.name ?? null, detail, news: false }];
}
