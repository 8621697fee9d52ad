import { componentsOf, repositoriesOf, type ProjectComponent } from "@/lib/config/components";
import type { Project } from "@/lib/config/project";
import type { Projects } from "@/lib/config/projects";
import type { RemoteView } from "@/lib/live/branch-status";
import type { Component } from "@/lib/model/component";
import { allComponents, headOf } from "@/lib/model/component-commits";
import { forkRepository } from "@/lib/model/forge";
import type { RecordHead } from "@/lib/store/record";

/** The branch that a component is to follow, and that branch's newest commit. */
export type ComponentTip = Pick<Component, "branch" | "origin"> & { head: string };

/** What decides which branch each component of an environment follows. */
export interface Follower extends Pick<RecordHead, "branch" | "source" | "components"> {
  /** The repositories whose branch counts as gone, because its request has ended. */
  ended?: string[];
}

/** As the last refresh saw it, with no I/O. There is none for a tag, a commit or a fork's request. */
export function componentTip(
  projects: Projects,
  { name, repository, fallback }: ProjectComponent,
  follower: Follower,
): ComponentTip | undefined {
  const git = projects.git(repository);
  const tipOf = (branch: string | null | undefined, origin: Component["origin"]): ComponentTip | undefined => {
    const head = branch ? git.latestCommit(branch) : undefined;
    return branch && head ? { branch, origin, head } : undefined;
  };
  const running = allComponents(follower).find((each) => each.name === name);
  if (running?.origin === "override") return tipOf(running.branch, "override");
  if (running?.fixed || forkRepository(follower.branch) === repository.name) return undefined;
  const own = follower.ended?.includes(repository.name) ? undefined : tipOf(follower.branch, "branch");
  return own ?? tipOf(fallback, "fallback") ?? tipOf(git.lastDefaultBranch, "fallback");
}

/** By component: its repository, and the commit that a redeploy would take, where memory can tell. */
export function componentViews(projects: Projects, project: Project, head: RecordHead): RemoteView["components"] {
  const { branch, source, components, following } = head;
  function latestOf(component: ProjectComponent): string | undefined {
    const { name, repository, paths } = component;
    const running = allComponents(head).find((each) => each.name === name);
    const tip = componentTip(projects, component, { branch, source, components, ended: following?.ended })?.head;
    if (!running || !tip) return undefined;
    if (tip === headOf(running)) return running.commit;
    return paths ? projects.git(repository).lastTouchingSoon(tip, paths) : tip;
  }
  return new Map(
    componentsOf(project).map((each) => [
      each.name,
      { repository: each.repository.name, latestCommit: latestOf(each) },
    ]),
  );
}

/** Brings all that `componentTip` reads up to date. It rejects with the first failure, once all have ended. */
export async function refreshRepositories(projects: Projects, project: Project): Promise<void> {
  const asked = repositoriesOf(project).flatMap((each) => [projects.refresh(each), projects.defaultBranch(each)]);
  for (const result of await Promise.allSettled(asked)) if (result.status === "rejected") throw result.reason;
}
