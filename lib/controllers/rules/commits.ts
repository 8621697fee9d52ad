import type { Component } from "@/lib/model/component";
import { allComponents, headOf, SOURCE } from "@/lib/model/component-commits";
import { forkNumber, NO_PIPELINE_FIX, noPipelineFixFor, type Pending } from "@/lib/model/forge";
import { shortCommit } from "@/lib/model/text";
import { commitsPassedOver } from "@/lib/store/branch-note";
import type { RecordHead } from "@/lib/store/record";
import type { BranchAction } from "./action";
import type { BranchFacts, ComponentFacts } from "./branch-facts";

/** A blocker may go away by itself, as when a quota is raised. */
const RETRY_MS = 10 * 60_000;

type Deploy = BranchAction & { type: "deploy" };

/** `subject` is the commit as a sentence names it. */
export function forPipeline(
  commit: string,
  { pipeline, noPipeline }: Pick<BranchFacts, "pipeline" | "noPipeline">,
  subject: string = shortCommit(commit),
): Pending {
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

export function forApproval(commit: string, subject: string = shortCommit(commit)): Pending {
  const message = `The commit ${subject} comes from a fork, and needs a maintainer's approval.`;
  return { reason: "approval", commit, message, fix: "Read its changes, then approve it in the preview." };
}

/** Stands for all the commits that a deploy names. */
export function attemptedCommits({ commits }: Deploy): string | undefined {
  return commits && Object.values(commits).join();
}

/** The deploy, or its last refusal while that still stands. */
export function unlessRefusedLately(facts: BranchFacts, environment: string, deploy: Deploy): BranchAction {
  const refused = facts.note.pending[environment];
  const isSame = refused?.commit === deploy.commit && refused.commits === attemptedCommits(deploy);
  const stands = isSame && !facts.hinted && facts.now - (refused.triedAt ?? -Infinity) < RETRY_MS;
  return stands ? { type: "wait", pending: { ...refused, launch: deploy.launch } } : deploy;
}

const subjectOf = ({ repository = SOURCE, head }: ComponentFacts): string => `${repository} ${shortCommit(head)}`;

/** What a component's newest commit waits for. At a launch a fallback has no older commit to stay on. */
function obstacleTo(tip: ComponentFacts, launch: boolean): Pending | undefined {
  const { head, repository, branch, origin, deployOn, pipeline } = tip;
  if (forkNumber(branch)) return { ...forApproval(head, subjectOf(tip)), repository };
  if (deployOn !== "pipeline" || pipeline?.state === "built") return undefined;
  if (launch && origin === "fallback" && pipeline?.state !== "building") return undefined;
  return {
    ...forPipeline(head, tip, subjectOf(tip)),
    repository,
    ...(tip.noPipeline && { fix: noPipelineFixFor(repository) }),
  };
}

/** A record from before its project had components runs the source's branch. */
function runningOf(record: RecordHead, name: string): Pick<Component, "branch" | "commit"> | undefined {
  const { branch, commit, components } = record;
  if (!components && name === SOURCE && branch && commit) return { branch, commit };
  return allComponents(record).find((each) => each.name === name);
}

/** Whether an environment has yet to take a component's newest commit. */
export function isMove(record: RecordHead | undefined, tip: ComponentFacts): boolean {
  const running = record && runningOf(record, tip.name);
  if (running?.commit === tip.commit && running.branch === tip.branch) return false;
  // What was passed over before the environment had this component is kept under another name.
  if (!allComponents(record).some(({ name }) => name === tip.name))
    return !commitsPassedOver(record?.following).includes(tip.head);
  return record?.following?.componentsPassedOver?.[tip.name] !== tip.head;
}

/** Deployed by hand before its image was there, a moving tag runs the old code until it restarts. */
export function mayRunOldImage(record: RecordHead | undefined, tip: ComponentFacts): boolean {
  const running = allComponents(record).find(({ name }) => name === tip.name);
  const runsIt = running !== undefined && headOf(running) === tip.head && !forkNumber(tip.branch);
  return (
    runsIt && tip.origin === "branch" && tip.deployOn === "pipeline" && Boolean(record?.following?.movingTags?.length)
  );
}

/** By component: what its newest commit waits for. */
export function componentsPendingOf({ components }: BranchFacts, record: RecordHead): Record<string, Pending> {
  const moves = components?.get(record.name)?.filter((tip) => isMove(record, tip)) ?? [];
  return Object.fromEntries(
    moves.flatMap((tip) => {
      const obstacle = obstacleTo(tip, false);
      return obstacle ? [[tip.name, obstacle]] : [];
    }),
  );
}

/**
 * Deploys the components whose newest commit is built, and leaves the others alone. A launch waits for all of them.
 * It gives nothing if there is nothing to do.
 */
export function componentsAction(facts: BranchFacts, record: RecordHead | undefined): BranchAction | undefined {
  const environment = record?.name ?? facts.name;
  const launch = !record;
  const wait = (pending: Pending | undefined): BranchAction | undefined =>
    pending && { type: "wait", pending: { ...pending, launch } };
  const tips = facts.components?.get(environment) ?? [];
  const isOwn = ({ name, origin }: ComponentFacts): boolean =>
    origin === "branch" && (!record || runningOf(record, name) !== undefined);
  const moves = tips.filter((tip) => isMove(record, tip)).sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)));
  const [obstacle] = moves.flatMap((tip) => ((launch || isOwn(tip)) && obstacleTo(tip, launch)) || []);
  if (launch && obstacle) return wait(obstacle);

  const ready = moves.filter((tip) => !obstacleTo(tip, launch));
  const old = tips.filter((tip) => mayRunOldImage(record, tip));
  const rebuilt = old.find((tip) => !obstacleTo(tip, false) && record?.following?.pending?.commit === tip.head);
  const lead = ready.find(isOwn) ?? rebuilt ?? ready[0];
  const background = lead !== undefined && !isOwn(lead);
  const waiting = wait(obstacle ?? old.flatMap((tip) => obstacleTo(tip, false) ?? [])[0]);
  if (!lead || (background && record?.intent === "sleeping")) return waiting;

  const { head: commit, repository } = lead;
  const away = facts.repositories?.find(({ answered }) => !answered);
  if (away) {
    const message = `The repository of ${away.note.repository ?? "the source"} cannot be reached, so ${subjectOf(lead)} is not deployed.`;
    const fix = "It is deployed once the repository answers. `offshoot doctor` says why it does not.";
    return background ? waiting : wait({ reason: "blocked", commit, repository, message, fix });
  }
  // A component that was added to the project has no commit to stay on, so any deploy would take its newest.
  const [unbuilt] = moves.flatMap((tip) => (record && !runningOf(record, tip.name) && obstacleTo(tip, true)) || []);
  if (unbuilt) return background ? waiting : wait(unbuilt);
  const commits = Object.fromEntries([lead, ...ready].map(({ name, head }) => [name, head]));
  const redeploy = rebuilt && true;
  return unlessRefusedLately(facts, environment, {
    type: "deploy",
    commit,
    repository,
    commits,
    launch,
    background,
    redeploy,
  });
}
