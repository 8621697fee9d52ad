import { allComponents, headOf } from "@/lib/model/component-commits";
import { forkNumber, type MergeRequest } from "@/lib/model/forge";
import { describeHold } from "@/lib/model/held";
import { shortCommit } from "@/lib/model/text";
import { commitsPassedOver, longLivedReason } from "@/lib/store/branch-note";
import { isLive, type RecordHead } from "@/lib/store/record";
import type { AutomaticAction, BranchAction } from "./action";
import {
  callsForLaunch,
  endedRequest,
  isBranchFinished,
  hasLabel,
  hasOverride,
  requestsIn,
  tipsIn,
  type BranchFacts,
} from "./branch-facts";
import { componentsAction, forApproval, forPipeline, unlessRefusedLately } from "./commits";

/** Such as `#12`, or `web#12` in a component's repository. */
const nameOf = ({ repository = "", reference }: MergeRequest): string => repository + reference;

function reasonToOutlive({ note, gone, mayBeLongLived }: BranchFacts): string | undefined {
  const reason = longLivedReason(note);
  if (gone) return undefined;
  if (reason) return `its branch is ${reason}`;
  return mayBeLongLived ? "it is not known yet whether its branch is long-lived" : undefined;
}

/** Why the branch is over: in every repository it is gone, or its request has ended. */
function reasonToEnd(facts: BranchFacts, record: RecordHead): string | undefined {
  const { note, gone, repositories } = facts;
  const notes = (repositories ?? [facts]).map((each) => each.note);
  const [ended] = notes
    .flatMap((each) => endedRequest(each, record) ?? [])
    .sort((a, b) => (b.endedAt ?? 0) - (a.endedAt ?? 0));
  const runsTag = allComponents(record).some(({ origin, fixed }) => origin === "branch" && fixed);
  const hidesTag = hasOverride(record) && notes.some(({ kind }) => kind === "tag");
  const isOver = repositories
    ? !runsTag && !hidesTag && repositories.every((each) => each.gone || (each.answered && isBranchFinished(each)))
    : gone || (ended && !reasonToOutlive(facts));
  if (!isOver) return undefined;
  if (ended) return `${nameOf(ended)} was ${ended.state}`;
  // A pipeline may give its upload any name as a branch, and a tag or a commit may stand in a branch's place.
  const isLikelyBranch = !notes.some(({ kind }) => kind) && !record.uploaded && !/^[0-9a-f]{7,40}$/i.test(note.branch);
  return isLikelyBranch || notes.some(({ kind }) => kind === "branch") ? "Its branch was deleted" : undefined;
}

/** With components, a request that had the label when it was merged still speaks for the other repositories' ones. */
function lostLabel(facts: BranchFacts, { following }: RecordHead): string | undefined {
  const { config, repositories } = facts;
  const requests = requestsIn(facts);
  const counted = requests.filter(({ state }) => state === "open" || repositories);
  const [open] = requests.filter(({ state }) => state === "open");
  if (!open || !following?.automatic || counted.some((request) => hasLabel(config, request))) return undefined;
  return `${nameOf(open)} lost the label ${config.label}`.slice(0, 200);
}

function isBuilt({ config, pipeline }: BranchFacts): boolean {
  return config.deployOn !== "pipeline" || pipeline?.state === "built";
}

/** A deploy of a new commit, or what it waits for. */
function deployOrWait(facts: BranchFacts, environment: string, commit: string, launch: boolean): BranchAction {
  const pending = forkNumber(facts.note.branch) ? forApproval(commit) : !isBuilt(facts) && forPipeline(commit, facts);
  if (pending) return { type: "wait", pending: { ...pending, launch } };
  return unlessRefusedLately(facts, environment, { type: "deploy", commit, launch });
}

function followAction(facts: BranchFacts, record: RecordHead): BranchAction {
  const { config, tip } = facts;
  const { name: environment, following } = record;
  const end = reasonToEnd(facts, record);
  const reason = end ?? lostLabel(facts, record);
  const kept = describeHold(record, facts.now);
  const ended = facts.repositories ? undefined : endedRequest(facts.note, record);
  const stays = reason
    ? `${reason}, but ${environment} stays, because it is ${kept}.`
    : ended && `${ended.reference} was ${ended.state}, but ${environment} stays, because ${reasonToOutlive(facts)}.`;
  const none = (why: string): BranchAction => ({ type: "none", why: stays ?? why });
  if (reason && !kept) return { type: "teardown", reason };
  const held = describeHold({ hold: record.hold }, facts.now);
  if (held) return none(`${environment} takes no pushes while it is ${held}.`);
  if (record.uploaded) return none(`The manifests of ${environment} were uploaded, so only its pipeline deploys it.`);
  if (config.deployOn === "manual") return none("The project deploys new commits only by hand.");
  // What is kept past its branch's end stays on the code that it was kept for.
  if (facts.repositories)
    return (!end && componentsAction(facts, record)) || none(`${environment} has no commit to take.`);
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
export function isSpent(facts: BranchFacts): boolean {
  const { note, records, name } = facts;
  const last = records.find((record) => record.name === name && record.id !== note.excused);
  const ran = [last?.commit, ...allComponents(last).map(headOf)];
  const spent = [...(note.spent?.split(",") ?? []), ...ran, ...commitsPassedOver(last?.following)];
  const tips = tipsIn(facts);
  return tips.length > 0 && tips.every((tip) => spent.includes(tip));
}

function launchAction(facts: BranchFacts): BranchAction {
  const { config, name: environment } = facts;
  const none = (why: string): BranchAction => ({ type: "none", why });
  const requests = requestsIn(facts);
  const [request] = requests;
  const [tip] = tipsIn(facts);
  if (config.launch === "manual") return none("The branch has no environment, and the project launches only by hand.");
  if (!request) return none("The branch has no environment and no open request.");
  if (!requests.some((each) => callsForLaunch(config, each))) {
    if (request.state !== "open") return none(`${nameOf(request)} is ${request.state}, and has no environment.`);
    if (!hasLabel(config, request)) return none(`${nameOf(request)} does not have the label ${config.label}.`);
    return none(`${nameOf(request)} is a draft.`);
  }
  if (facts.records.some((record) => record.name === environment && isLive(record)))
    return none(`The name ${environment} is taken by an environment of another branch.`);
  if (!tip) return none("The remote is not known to have the branch.");
  if (isSpent(facts))
    return none("Its environment was torn down, and stays gone until a new commit or a launch by hand.");
  if (facts.repositories) return componentsAction(facts, undefined) ?? none("No repository has answered.");
  return deployOrWait(facts, environment, tip, true);
}

/** What its branch calls for, or with no record, whether to launch. No delivery's kind or order changes that. */
export function branchAction(record: RecordHead | undefined, facts: BranchFacts): AutomaticAction {
  const action = record ? followAction(facts, record) : launchAction(facts);
  return { ...action, at: action.type === "deploy" || action.type === "teardown" ? facts.now : Infinity };
}
