import { repositoriesOf } from "@/lib/config/components";
import type { Environment } from "@/lib/model/environment";
import { forkNumber } from "@/lib/model/forge";
import { within } from "@/lib/model/waiting";
import type { Context } from "@/lib/operations/context";

const REMOTE_WAIT_MS = 2000;

/** Whether no repository has a branch or a tag of the environment's name. False if one does not say in time. */
export async function isBranchDeleted({ projects }: Context, { project: name, branch }: Environment): Promise<boolean> {
  const project = projects.find(name ?? "");
  if (!project || repositoriesOf(project).length === 0 || !branch) return false;
  // A fork's request and a commit stand where a branch does, and no remote lists them.
  if (forkNumber(branch) || /^[0-9a-f]{7,40}$/i.test(branch)) return false;
  const refs = [`refs/heads/${branch}`, `refs/tags/${branch}`];
  const lacks = Promise.all(repositoriesOf(project).map((repository) => projects.lookUp(repository, refs))).then(
    (commits) => commits.every((commit) => commit === undefined),
    () => false,
  );
  return (await within(REMOTE_WAIT_MS, lacks)) === true;
}
