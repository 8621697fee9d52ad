import { forkNumber, NO_PIPELINE_FIX, type Pending, type Pipeline } from "@/lib/model/forge";
import { describeHold } from "@/lib/model/held";
import { shortCommit } from "@/lib/model/text";
import type { ForgeConfig } from "@/lib/config/forge";
import { longLivedReason, type BranchNote, type KnownRequest } from "@/lib/store/branch-note";
import { isLive, type RecordHead } from "@/lib/store/record";
import type { AutomaticAction, BranchAction } from "./action";

/** A blocker may go away by itself, as when a quota is raised. */
const RETRY_MS = 10 * 60_000;

/** All that is known of one branch. */
export interface BranchFacts {
  config: ForgeConfig;
  /** The name that the branch's environment has by default. */
  name: string;
  note: BranchNote;
  /** The branch's records, tombstones included, and any other that has `name`. */
  records: RecordHead[];
  /** The newest commit. Without one: `gone` if the remote said that it has no such branch. */
  tip?: string;
  gone: boolean;
  /** The pipeline of `tip`. Absent if the forge has not said. */
  pipeline?: Pipeline;
  /** The repository has no pipeline at all. */
  noPipeline?: boolean;
  /** The remote or the forge could not say whether the branch is long-lived. */
  mayBeLongLived?: boolean;
  /** A delivery asked for this reconcile. */
  hinted: boolean;
  now: number;
}

export function liveRecords({ records, note }: Pick<BranchFacts, "records" | "note">): RecordHead[] {
  return records.filter((record) => isLive(record) && record.project === note.project && record.branch === note.branch);
}

function hasLabel({ label }: ForgeConfig, request: KnownRequest): boolean {
  return !label || request.labels.some((other) => other.toLowerCase() === label.toLowerCase());
}

export function callsForLaunch(config: ForgeConfig, request: KnownRequest): boolean {
  const skipped = request.draft && config.skipDrafts;
  return config.launch === "merge-requests" && request.state === "open" && !skipped && hasLabel(config, request);
}

/** The request whose end leaves an environment without a purpose, unless its branch is long-lived. */
export function endedRequest({ requests }: BranchNote, { following, createdAt }: RecordHead): KnownRequest | undefined {
  if (requests.some(({ state }) => state === "open")) return undefined;
  // An environment that was launched after its request had ended is wanted for something else.
  return requests.find(
    ({ number, endedAt = 0 }) => number === following?.request?.number || endedAt > Date.parse(createdAt),
  );
}

function reasonToOutlive({ note, gone, mayBeLongLived }: BranchFacts): string | undefined {
  const reason = longLivedReason(note);
  if (gone) return undefined;
  if (reason) return `its branch is ${reason}`;
  return mayBeLongLived ? "it is not known yet whether its branch is long-lived" : undefined;
}

function reasonToRemove(facts: BranchFacts, record: RecordHead): string | undefined {
  const { config, note, gone } = facts;
  const { following, uploaded } = record;
  const open = note.requests.filter(({ state }) => state === "open");
  const ended = endedRequest(note, record);
  if (ended && !reasonToOutlive(facts)) return `${ended.reference} was ${ended.state}`;
  // A pipeline may give its upload any name as a branch, and a tag or a commit may stand in a branch's place.
  const wasBranch = note.kind === "branch" || (!note.kind && !uploaded && !/^[0-9a-f]{7,40}$/i.test(note.branch));
  if (gone && wasBranch) return "Its branch was deleted";
  const [unlabelled] = following?.automatic && !open.some((request) => hasLabel(config, request)) ? open : [];
  return unlabelled && `${unlabelled.reference} lost the label ${config.label}`.slice(0, 200);
}

function forPipeline(commit: string, { pipeline, noPipeline }: BranchFacts): Pending {
  const subject = shortCommit(commit);
  if (noPipeline) {
    const message = `No pipeline has run for ${subject}, and the repository seems to have none at all, so it would wait for ever.`;
    return { reason: "pipeline", commit, message, fix: NO_PIPELINE_FIX, pipeline, noPipeline };
  }
  const [message, fix] = {
    building: [`The pipeline of ${subject} is running.`, "It is deployed when that succeeds."],
    failed: [`The pipeline of ${subject} failed.`, "Retry the pipeline, push a fix, or deploy the commit by hand."],
    none: [
      `No pipeline has run for ${subject} yet.`,
      "It is deployed when one succeeds. If the project has no pipeline, set forge.deployOn to push.",
    ],
    unknown: [
      `It is not known whether the pipeline of ${subject} has succeeded.`,
      "It is deployed when the forge says so. You can also deploy the commit by hand.",
    ],
  }[!pipeline || pipeline.state === "built" ? "unknown" : pipeline.state] as [string, string];
  return { reason: "pipeline", commit, message, fix, pipeline };
}

function isBuilt({ config, pipeline }: BranchFacts): boolean {
  return config.deployOn !== "pipeline" || pipeline?.state === "built";
}

/** A deploy of a new commit, or what it waits for. */
function deployOrWait(facts: BranchFacts, environment: string, commit: string, launch: boolean): BranchAction {
  const wait = (pending: Pending): BranchAction => ({ type: "wait", pending: { ...pending, launch } });
  if (forkNumber(facts.note.branch)) {
    const message = `The commit ${shortCommit(commit)} comes from a fork, and needs a maintainer's approval.`;
    return wait({ reason: "approval", commit, message, fix: "Read its changes, then approve it in the preview." });
  }
  if (!isBuilt(facts)) return wait(forPipeline(commit, facts));
  const refused = facts.note.pending[environment];
  const stands = refused?.commit === commit && !facts.hinted && facts.now - (refused.triedAt ?? -Infinity) < RETRY_MS;
  return stands ? wait(refused) : { type: "deploy", commit, launch };
}

function followAction(facts: BranchFacts, record: RecordHead): BranchAction {
  const { config, tip } = facts;
  const { name: environment, following } = record;
  const reason = reasonToRemove(facts, record);
  const kept = describeHold(record, facts.now);
  const ended = endedRequest(facts.note, record);
  const stays = reason
    ? `${reason}, but ${environment} stays, because it is ${kept}.`
    : ended && `${ended.reference} was ${ended.state}, but ${environment} stays, because ${reasonToOutlive(facts)}.`;
  const none = (why: string): BranchAction => ({ type: "none", why: stays ?? why });
  if (reason && !kept) return { type: "teardown", reason };
  const held = describeHold({ hold: record.hold }, facts.now);
  if (held) return none(`${environment} takes no pushes while it is ${held}.`);
  if (record.uploaded) return none(`The manifests of ${environment} were uploaded, so only its pipeline deploys it.`);
  if (config.deployOn === "manual") return none("The project deploys new commits only by hand.");
  if (!tip) return none(`${environment} follows no branch that the remote is known to have.`);
  if (tip === following?.passedOver && tip !== record.commit)
    return none(`${environment} was set to another commit by hand, and stays there until a new one is pushed.`);
  if (tip !== record.commit) return deployOrWait(facts, environment, tip, false);

  // Deployed by hand before its image was there, it runs the old code until it restarts.
  if (following?.movingTags?.length && config.deployOn === "pipeline") {
    const pending = { ...forPipeline(tip, facts), launch: false };
    if (!isBuilt(facts)) return { type: "wait", pending };
    if (following.pending?.commit === tip) return { type: "deploy", commit: tip, launch: false, redeploy: true };
  }
  return none(`${environment} runs ${shortCommit(tip)} already.`);
}

/** Whether the branch's environment was torn down, or expired, with no new commit since. */
export function isSpent({ note, records, name, tip }: BranchFacts): boolean {
  const last = records.find((record) => record.name === name && record.id !== note.excused);
  return tip !== undefined && [note.spent, last?.commit, last?.following?.passedOver].includes(tip);
}

function launchAction(facts: BranchFacts): BranchAction {
  const { config, note, name: environment, tip } = facts;
  const none = (why: string): BranchAction => ({ type: "none", why });
  const [request] = note.requests;
  if (config.launch === "manual") return none("The branch has no environment, and the project launches only by hand.");
  if (!request) return none("The branch has no environment and no open request.");
  if (!note.requests.some((each) => callsForLaunch(config, each))) {
    if (request.state !== "open") return none(`${request.reference} is ${request.state}, and has no environment.`);
    if (!hasLabel(config, request)) return none(`${request.reference} does not have the label ${config.label}.`);
    return none(`${request.reference} is a draft.`);
  }
  if (facts.records.some((record) => record.name === environment && isLive(record)))
    return none(`The name ${environment} is taken by an environment of another branch.`);
  if (!tip) return none("The remote is not known to have the branch.");
  if (isSpent(facts))
    return none("Its environment was torn down, and stays gone until a new commit or a launch by hand.");
  return deployOrWait(facts, environment, tip, true);
}

/** What its branch calls for, or with no record, whether to launch. No delivery's kind or order changes that. */
export function branchAction(record: RecordHead | undefined, facts: BranchFacts): AutomaticAction {
  const action = record ? followAction(facts, record) : launchAction(facts);
  return { ...action, at: action.type === "deploy" || action.type === "teardown" ? facts.now : Infinity };
}
