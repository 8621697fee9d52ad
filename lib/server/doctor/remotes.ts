import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "@/lib/model/service";
import type { Check } from "@/lib/model/setup";
import { count, enumerate, shortCommit } from "@/lib/model/text";
import type { Project } from "@/lib/projects/project";
import type { Projects } from "@/lib/projects/projects";
import { sourceAddress } from "@/lib/projects/rules";
import { forgeOf } from "@/lib/sync/project-forge";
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

export function checkRemotes(projects: Projects, clock: Clock): Promise<Check>[] {
  if (projects.all().length === 0) return [check("remotes", "Sources", () => skipped("No project is loaded."))];
  return projects.all().flatMap((project) => {
    const api = forgeOf(project, clock)?.api;
    if (!api) return [checkSource(projects, project)];
    const askForge = async (): Promise<string> =>
      `It takes the token, and has ${count((await api.openRequests()).length, "open request")}.`;
    return [checkSource(projects, project), check("remotes", `Forge of ${project.name}`, askForge)];
  });
}
