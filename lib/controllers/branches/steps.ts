import { nextAction } from "@/lib/controllers/next-action";
import type { AutomaticAction } from "@/lib/controllers/rules/action";
import { isSpent } from "@/lib/controllers/rules/branch";
import {
  callsForLaunch,
  endedRepositories,
  liveRecords,
  requestsIn,
  tipsIn,
  type BranchFacts,
  type RepositoryFacts,
} from "@/lib/controllers/rules/branch-facts";
import { componentsPendingOf } from "@/lib/controllers/rules/commits";
import { Pending } from "@/lib/model/forge";
import { blankNote, shownRequests, type BranchNote, type Following } from "@/lib/store/branch-note";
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

/** Each repository's note as it must be before the steps are taken, the source's first. */
export function nextNotes(facts: BranchFacts, steps: BranchStep[]): [BranchNote, ...BranchNote[]] {
  const { config, note, name, tip, pipeline } = facts;
  const live = liveRecords(facts);
  const leaving = steps.some(({ type }) => type === "teardown");
  const occupied = live.some((record) => record.name === name || record.uploaded);
  const own = live.find((record) => record.name === name);
  const ownLeaves = steps.some(({ type, environment }) => type === "teardown" && environment === name);
  const pending = steps.flatMap((step) => (step.type === "wait" ? [[step.environment, step.pending] as const] : []));
  const kindOf = (of: RepositoryFacts): BranchNote["kind"] => (of.gone && live.length === 0 ? undefined : of.note.kind);
  const others = facts.repositories?.slice(1).map((each) => ({ ...each.note, kind: kindOf(each) })) ?? [];
  const ofSource = {
    ...note,
    kind: kindOf(facts),
    spent:
      leaving && occupied ? undefined : occupied || isSpent(facts) ? tipsIn(facts).join() || note.spent : note.spent,
    excused: ownLeaves ? own?.id : note.excused,
    owner: requestsIn(facts).find((request) => callsForLaunch(config, request))?.author,
    pipeline: tip && pipeline?.state === "built" ? { ...note.pipeline, ...pipeline, commit: tip } : note.pipeline,
    pending: Object.fromEntries(pending),
  };
  return [ofSource, ...others];
}

/** What a record must say of its branch. A request that has ended stays, as the reason for the teardown. */
export function updatedFollowing(record: RecordHead, facts: BranchFacts, waiting: BranchNote["pending"]): Following {
  const { name, following } = record;
  const pending = waiting[name];
  const requests = shownRequests(
    (facts.repositories ?? [facts]).map(({ note }) => note),
    following,
  );
  return {
    ...following,
    request: requests.find(({ state }) => state === "open") ?? requests[0],
    pending: pending && Pending.parse(pending),
    ...(facts.repositories && {
      requests,
      componentsPending: componentsPendingOf(facts, record),
      ended: endedRepositories(facts),
    }),
  };
}

/** What is stored in the place of a note, or a blank one. */
export function storedAs({ project, branch, repository }: BranchNote, stored: BranchNote[]): BranchNote {
  return stored.find((each) => each.repository === repository) ?? blankNote(project, branch, repository);
}

/**
 * Whether there is anything to do or to store. It can be done `gradually` if it comes only from branches that are not
 * the environments' own, since one commit there may concern hundreds of them.
 */
export function workOf(facts: BranchFacts, steps: BranchStep[], stored: BranchNote[]): "now" | "gradually" | undefined {
  const notes = nextNotes(facts, steps);
  const isUrgent = (step: BranchStep): boolean =>
    step.type === "teardown" || (step.type === "deploy" && !step.background);
  if (steps.some(isUrgent)) return "now";
  if (steps.some(({ type }) => type === "deploy")) return "gradually";
  if (notes.some((note) => !isSameJson(note, storedAs(note, stored)))) return "now";
  const isCurrent = (record: RecordHead): boolean =>
    isSameJson(updatedFollowing(record, facts, notes[0].pending), record.following ?? {});
  if (liveRecords(facts).every(isCurrent)) return undefined;
  return facts.repositories ? "gradually" : "now";
}
