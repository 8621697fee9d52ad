import { nextAction } from "@/lib/controllers/next-action";
import type { AutomaticAction } from "@/lib/controllers/rules/action";
import { callsForLaunch, isSpent, liveRecords, type BranchFacts } from "@/lib/controllers/rules/branch";
import { MergeRequest, Pending } from "@/lib/model/forge";
import { openRequestOf, type BranchNote, type Following } from "@/lib/store/branch-note";
import { isSameJson } from "@/lib/store/document";
import type { RecordHead } from "@/lib/store/record";

export type BranchStep = AutomaticAction & { environment: string };

/** The next action of each of a branch's environments, and of the one that it may launch. */
export function stepsOf(facts: BranchFacts): BranchStep[] {
  // Lifetimes and sleep rules are left out, since the environment controller follows them.
  const stepOf = (head?: RecordHead): BranchStep => ({
    ...nextAction(head && { head }, facts, {}, facts.now),
    environment: head?.name ?? facts.name,
  });
  const live = liveRecords(facts);
  const steps = live.map(stepOf);
  if (live.some(({ name, uploaded }) => name === facts.name || uploaded)) return steps;
  const launch = stepOf();
  return launch.type === "none" && steps.length > 0 ? steps : [...steps, launch];
}

/** The note as it must be before the steps are taken. */
export function nextNote(facts: BranchFacts, steps: BranchStep[]): BranchNote {
  const { config, note, name, tip, pipeline } = facts;
  const live = liveRecords(facts);
  const leaving = steps.some(({ type }) => type === "teardown");
  const occupied = live.some((record) => record.name === name || record.uploaded);
  const own = live.find((record) => record.name === name);
  const ownLeaves = steps.some(({ type, environment }) => type === "teardown" && environment === name);
  const pending = steps.flatMap((step) => (step.type === "wait" ? [[step.environment, step.pending] as const] : []));
  return {
    ...note,
    kind: facts.gone && live.length === 0 ? undefined : note.kind,
    spent: leaving && occupied ? undefined : occupied || isSpent(facts) ? (tip ?? note.spent) : note.spent,
    excused: ownLeaves ? own?.id : note.excused,
    owner: note.requests.find((request) => callsForLaunch(config, request))?.author,
    pipeline: tip && pipeline?.state === "built" ? { ...note.pipeline, ...pipeline, commit: tip } : note.pipeline,
    pending: Object.fromEntries(pending),
  };
}

/** What a record must say of its branch. A request that has ended stays, as the reason for the teardown. */
export function updatedFollowing({ name, following }: RecordHead, note: BranchNote): Following {
  const pending = note.pending[name];
  const last = note.requests.find(({ number }) => number === following?.request?.number) ?? following?.request;
  return {
    ...following,
    request: openRequestOf(note) ?? (last && MergeRequest.parse(last)),
    pending: pending && Pending.parse(pending),
  };
}

/** Whether there is anything to do or to store. */
export function needsWork(facts: BranchFacts, steps: BranchStep[], stored: BranchNote): boolean {
  const note = nextNote(facts, steps);
  return (
    steps.some(({ type }) => type === "deploy" || type === "teardown") ||
    !isSameJson(note, stored) ||
    liveRecords(facts).some((record) => !isSameJson(updatedFollowing(record, note), record.following ?? {}))
  );
}
