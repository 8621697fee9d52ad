import { existsSync } from "node:fs";
import { join } from "node:path";
import { componentsOf, hasComponents, repositoriesOf, type Repository } from "@/lib/config/components";
import { NO_PIPELINE_FIX, noPipelineFixFor } from "@/lib/model/forge";
import type { Clock } from "@/lib/model/service";
import type { Check } from "@/lib/model/setup";
import { count, enumerate, shortCommit } from "@/lib/model/text";
import type { Project } from "@/lib/config/project";
import type { Projects } from "@/lib/config/projects";
import { sourceAddress } from "@/lib/config/rules";
import type { ForgeApi } from "@/lib/forges/forge";
import { definesNoPipeline, hasNoPipeline, needsNoPipeline } from "@/lib/controllers/branches/no-pipeline";
import { forgesOf, type ProjectForge } from "@/lib/controllers/branches/project-forge";
import { SOURCE } from "@/lib/model/component-commits";
import { chooseRef, refsNamed } from "@/lib/operations/deploy/component-refs";
import { reaching } from "@/lib/sources/sparse";
import { check, skipped, warned } from "./check";

function checkSource(projects: Projects, project: Project): Promise<Check> {
  return check("remotes", `Source of ${project.name}`, async () => {
    const { folder, commit } = await reaching(await projects.checkout(project, {}), project.manifests);
    const place = `${sourceAddress(project)}${commit ? `, whose default branch is at ${shortCommit(commit)},` : ""}`;
    const absent = project.manifests.filter((path) => !existsSync(join(folder, path)));
    if (absent.length === 0) return `${place} has the manifests.`;
    // Other branches may have them, as when they are being added.
    return warned({
      code: "missing-file",
      message: `${place} has no ${enumerate(absent)}.`,
      fix: `Correct the project's \`manifests\`, which start from the source's top${commit ? ", or push them" : ""}.`,
    });
  });
}

/** Such as `shop`, or `web in shop` for a component's repository. */
function titleOf(project: Project, { source }: Repository): string {
  return source.component ? `${source.component} in ${project.name}` : project.name;
}

/** Whether a repository answers, and has its components' fallbacks and paths. */
function checkRepository(projects: Projects, project: Project, repository: Repository): Promise<Check> {
  return check("remotes", `Repository ${repository.name} of ${project.name}`, async () => {
    const git = projects.git(repository);
    const own = componentsOf(project).filter((component) => component.repository === repository);
    const listing = await git.list(own.flatMap(({ fallback }) => refsNamed(fallback, repository.name)));
    const address = sourceAddress(repository);
    const found: string[] = [];
    for (const component of own) {
      const { name, fallback, paths = [] } = component;
      const key = name === SOURCE ? name : `components.${name}`;
      const { branch, id } = chooseRef(component, listing, { branch: null });
      if (!id || branch !== (fallback ?? branch)) {
        const message = `${address} has no ${fallback ? `branch ${fallback}` : "default branch"} for ${name} to fall back to.`;
        return warned({ code: "missing-branch", message, fix: `Push it, or name another in ${key}.fallback.` });
      }
      for (const path of paths) {
        if ((await git.describe(id, [path]))?.touched) continue;
        const message = `No commit of ${branch} in ${address} has touched ${path}.`;
        return warned({
          code: "untouched-paths",
          message,
          fix: `Correct ${key}.paths, which start from the repository's top.`,
        });
      }
      found.push(`${name} falls back to ${branch} at ${shortCommit((await git.describe(id))?.head.commit ?? id)}`);
    }
    return `${address} answers: ${enumerate(found)}.`;
  });
}

function checkForge(projects: Projects, { project, repository }: ProjectForge, api: ForgeApi): Promise<Check> {
  return check("remotes", `Forge of ${titleOf(project, repository)}`, async () => {
    const open = await api.openRequests();
    // No merged request's environment goes until the token may read whether its branch is protected.
    const branch = await projects.defaultBranch(repository).catch(() => undefined);
    if (branch) await api.isProtected(branch);
    return `It takes the token, and has ${count(open.length, "open request")}.`;
  });
}

function checkPipelines(projects: Projects, forge: ProjectForge): Promise<Check> {
  const { project, repository, api } = forge;
  return check("remotes", `Pipelines of ${titleOf(project, repository)}`, async () => {
    const none = await (api ? hasNoPipeline(projects, repository, api) : definesNoPipeline(projects, repository));
    if (!none) return "The repository has the pipelines that new commits wait for.";
    if (needsNoPipeline(forge)) return "The repository has no pipeline, so its commits are deployed on push.";
    const seen = api ? "no pipeline has run in its repository" : "its default branch defines no pipeline";
    return warned({
      code: "no-pipeline",
      message: `${titleOf(project, repository)} deploys a commit when its pipeline succeeds, and ${seen}, so every commit would wait for ever.`,
      fix: hasComponents(project) ? noPipelineFixFor(repository.source.component) : NO_PIPELINE_FIX,
    });
  });
}

export function checkRemotes(projects: Projects, clock: Clock): Promise<Check>[] {
  if (projects.all().length === 0) return [check("remotes", "Sources", () => skipped("No project is loaded."))];
  return projects.all().flatMap((project) => {
    const forges = forgesOf(project, clock);
    return [
      checkSource(projects, project),
      ...(hasComponents(project)
        ? repositoriesOf(project).map((each) => checkRepository(projects, project, each))
        : []),
      ...forges.flatMap((forge) => (forge.api ? checkForge(projects, forge, forge.api) : [])),
      ...forges.flatMap((forge) => (forge.config.deployOn === "pipeline" ? checkPipelines(projects, forge) : [])),
    ];
  });
}
