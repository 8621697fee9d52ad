import { componentsOf } from "@/lib/config/components";
import type { Context } from "@/lib/operations/context";
import { forkNumber, hasLongLivedName } from "@/lib/model/forge";
import type { KnownRequest } from "@/lib/store/branch-note";
import type { ProjectForge } from "./project-forge";

/** A branch that has taken in a request's changes is still their home, also when that request is merged. */
function targeting(branch: string, requests: KnownRequest[]): string | undefined {
  const request = requests.find(({ targetBranch, state }) => targetBranch === branch && state !== "closed");
  return request && `the target of ${request.reference}`;
}

/**
 * What makes a branch outlive its requests, such as "the default branch", or `false` if nothing does. Rejects if the
 * remote or the forge cannot say.
 */
export async function whyLongLived(context: Context, forge: ProjectForge, branch: string): Promise<string | false> {
  const { project, repository, api } = forge;
  if (forkNumber(branch)) return false;
  if (branch === (await context.projects.defaultBranch(repository))) return "the default branch";
  if (componentsOf(project).some((each) => each.repository === repository && each.fallback === branch))
    return "a fallback";
  if (api) {
    if (await api.isProtected(branch)) return "a protected branch";
    return targeting(branch, [...forge.open.values()]) ?? targeting(branch, await api.requestsInto(branch)) ?? false;
  }
  const notes = (await context.store.branchNotes.list()).filter(
    (note) => note.project === project.name && note.repository === repository.source.component,
  );
  const delivered = notes.flatMap(({ requests }) => requests);
  // With no token, its name is all that can hint at a protection.
  return targeting(branch, delivered) ?? (hasLongLivedName(branch) && "named like a long-lived branch");
}
