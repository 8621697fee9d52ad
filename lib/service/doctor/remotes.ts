import { existsSync } from "node:fs";
import { join } from "node:path";
import { NO_PIPELINE_FIX } from "@/lib/model/forge";
import type { Clock } from "@/lib/model/service";
import type { Check } from "@/lib/model/setup";
import { count, enumerate, shortCommit } from "@/lib/model/text";
import type { Project } from "@/lib/config/project";
import type { Projects } from "@/lib/config/projects";
import { sourceAddress } from "@/lib/config/rules";
import type { ForgeApi } from "@/lib/forges/forge";
import { definesNoPipeline, hasNoPipeline } from "@/lib/controllers/branches/no-pipeline";
import { forgeOf } from "@/lib/controllers/branches/project-forge";
import { check, skipped, warned } from "./check";

function checkSource(projects: Projects, project: Project): Promise<Check> {
  return check("remotes", `Source of ${project.name}`, async () => {
    const { folder, commit } = await projects.checkout(project, {});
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

function checkForge(projects: Projects, project: Project, api: ForgeApi): Promise<Check> {
  return check("remotes", `Forge of ${project.name}`, async () => {
    const open = await api.openRequests();
    // No merged request's environment goes until the token may read whether its branch is protected.
    const branch = await projects.defaultBranch(project).catch(() => undefined);
    if (branch) await api.isProtected(branch);
    return `It takes the token, and has ${count(open.length, "open request")}.`;
  });
}

function checkPipelines(projects: Projects, project: Project, api: ForgeApi | undefined): Promise<Check> {
  return check("remotes", `Pipelines of ${project.name}`, async () => {
    const none = await (api ? hasNoPipeline(projects, project, api) : definesNoPipeline(projects, project));
    if (!none) return "The repository has the pipelines that new commits wait for.";
    const seen = api ? "no pipeline has run in its repository" : "its default branch defines no pipeline";
    return warned({
      code: "no-pipeline",
      message: `${project.name} deploys a commit when its pipeline succeeds, and ${seen}, so every commit would wait for ever.`,
      fix: NO_PIPELINE_FIX,
    });
  });
}

export function checkRemotes(projects: Projects, clock: Clock): Promise<Check>[] {
  if (projects.all().length === 0) return [check("remotes", "Sources", () => skipped("No project is loaded."))];
  return projects.all().flatMap((project) => {
    const api = forgeOf(project, clock)?.api;
    return [
      checkSource(projects, project),
      ...(api ? [checkForge(projects, project, api)] : []),
      ...(project.forge?.deployOn === "pipeline" ? [checkPipelines(projects, project, api)] : []),
    ];
  });
}
