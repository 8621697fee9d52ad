import { componentsOf } from "@/lib/config/components";
import type { Project } from "@/lib/config/project";
import type { Component, ComponentCommits } from "@/lib/model/component";
import { allComponents, headOf, SOURCE } from "@/lib/model/component-commits";
import { refuse } from "@/lib/model/error";
import { forkNumber } from "@/lib/model/forge";
import { problem, type Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate } from "@/lib/model/text";
import type { Context } from "@/lib/operations/context";
import { bringsManifests, type Target } from "@/lib/operations/target";
import { isBranchName } from "@/lib/sources/names";
import { withOwnTag, withPins, withRunningCommit, type ComponentChoice } from "./component-pins";
import { chooseRef, isCommitId, overridesOf } from "./component-refs";
import { blameComponent, ownerOfCommit, surveyRepositories, type Surveyed } from "./component-repositories";
import { forkInDisguise } from "./trust";

const isAt = (id: string | null | undefined, pin: string): boolean => id?.startsWith(pin.toLowerCase()) === true;

function refuseBranch(project: Project, branch: string, surveyed: Surveyed[]): never {
  const asked = enumerate(
    surveyed.map(({ repository }) => repository.name),
    12,
  );
  const message = `No repository of ${project.name} has a branch or tag named "${branch}". Offshoot asked ${asked}.`;
  return refuse(
    "not-found",
    "missing-branch",
    message,
    "Check the name, and that the branch was pushed and has not been deleted.",
  );
}

async function describe(
  { projects, signal, served }: Context,
  { component: { name, repository, paths }, id, pin, ...choice }: ComponentChoice,
  running: Component | undefined,
  warnings: Problem[],
): Promise<Component> {
  const git = projects.git(repository);
  const wanted = pin ?? id;
  const found = wanted === undefined ? undefined : await git.describe(wanted, paths, signal);
  if (!found) {
    const what = pin ? `commit ${pin}` : `branch, tag or commit named "${choice.branch}"`;
    const fix =
      choice.origin === "override" && !pin ? `Set ${name} to another, or clear it.` : "Check that it was pushed.";
    refuse("not-found", pin ? "missing-commit" : "missing-branch", `Its repository has no ${what}.`, fix);
  }
  const { head, touched } = found;
  const byId = pin ? head.commit !== id : choice.fixed && isCommitId(choice.branch);
  const isKnown = forkNumber(choice.branch) !== undefined || (running && headOf(running) === head.commit);
  if (served && byId && !isKnown && (await git.isOnlyInRequest(head.commit, signal)))
    throw forkInDisguise(head.commit, name);
  if (paths && !touched) {
    const message = `No commit of ${choice.branch} has touched ${enumerate(paths)}, so ${name} takes the newest.`;
    warnings.push(
      problem({ code: "untouched-paths", message, fix: `Check components.${name}.paths in offshoot.yaml.` }),
    );
  }
  const { commit, message: commitMessage } = touched ?? head;
  return { name, ...choice, commit, commitMessage, ...(commit !== head.commit && { head: head.commit }) };
}

/**
 * The commit of the source and of each component. A request that names commits moves only those of an environment that
 * exists, since the other repositories' pipelines may not have passed.
 */
export async function resolveComponents(
  context: Context,
  request: DeployRequest,
  target: Target,
  project: Project,
): Promise<ComponentCommits & { warnings: Problem[] }> {
  const { branch, record } = target;
  if (branch !== null && !forkNumber(branch) && !isBranchName(branch))
    refuse(
      "invalid",
      "bad-branch",
      `${JSON.stringify(branch)} cannot be a branch's name.`,
      "Write it as `git branch` does.",
    );
  const overrides = overridesOf(request, target);
  const surveyed = await surveyRepositories(context, project, target, overrides);
  const running = new Map(allComponents(record).map((each) => [each.name, each]));
  const pins = new Map(Object.entries(request.commits ?? {}));
  const keeps = record?.branch === branch && (request.commit !== undefined || pins.size > 0);
  const isListed = branch === null || surveyed.some(({ hasBranch }) => hasBranch);
  // A commit may stand in the place of the branch.
  const standIn = !isListed && isCommitId(branch) ? await ownerOfCommit(context, surveyed, branch) : undefined;
  if (!isListed && !standIn && !keeps && !bringsManifests(request)) refuseBranch(project, branch, surveyed);

  const chosen = surveyed.flatMap(({ repository, listing, ended }) =>
    componentsOf(project)
      .filter((component) => component.repository === repository)
      .map((component): ComponentChoice => {
        const override = overrides.get(component.name);
        return repository === standIn && branch && !override
          ? { component, branch, origin: "branch", fixed: true, id: branch }
          : { component, ...chooseRef(component, listing, { branch: ended ? null : branch, override }) };
      }),
  );

  const { commit } = request;
  if (commit && !(keeps && running.has(SOURCE) && isAt(record?.commit, commit))) {
    const owner = await ownerOfCommit(context, surveyed, commit);
    if (!owner)
      refuse(
        "not-found",
        "missing-commit",
        `No repository of ${project.name} has the commit ${commit}.`,
        "Check that it was pushed, and give its full id.",
      );
    const first = chosen.find(({ component, origin }) => component.repository === owner && origin !== "override");
    if (first && !pins.has(first.component.name)) pins.set(first.component.name, commit);
  }

  const pinned = withPins(chosen, pins)
    .map((one) => (context.actor.unattended ? withOwnTag(one) : one))
    .map((one) => (record && keeps ? withRunningCommit(one, chosen, record) : one));
  const warnings: Problem[] = [];
  const resolved = await Promise.all(
    pinned.map((one) => {
      const { name } = one.component;
      const now = running.get(name);
      const isSetAnew = overrides.get(name) !== (now?.origin === "override" ? now.branch : undefined);
      const stays = now && keeps && !isSetAnew && (!one.pin || (isAt(headOf(now), one.pin) && !isAt(one.id, one.pin)));
      return stays ? now : describe(context, one, now, warnings).catch(blameComponent(name));
    }),
  );
  const inOrder = componentsOf(project).flatMap(({ name }) => resolved.find((each) => each.name === name) ?? []);
  return {
    source: inOrder.find(({ name }) => name === SOURCE),
    components: inOrder.filter(({ name }) => name !== SOURCE),
    warnings,
  };
}
