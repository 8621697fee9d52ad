import { existsSync } from "node:fs";
import { join } from "node:path";
import { componentsOf, hasComponents, type Repository } from "@/lib/config/components";
import type { Projects } from "@/lib/config/projects";
import type { ForgeApi } from "@/lib/forges/forge";
import { SOURCE } from "@/lib/model/component-commits";
import type { ProjectForge } from "./project-forge";

/** Where repositories define their pipelines. */
export const PIPELINE_FILES = [
  ".gitlab-ci.yml",
  ".github/workflows",
  ".gitea/workflows",
  ".forgejo/workflows",
  ".woodpecker",
  ".woodpecker.yml",
  ".woodpecker.yaml",
  ".drone.yml",
  "Jenkinsfile",
];

/** Whether no pipeline has ever run in a repository. Another CI system shows only on commits, so one is asked about. */
export async function hasNoPipeline(projects: Projects, repository: Repository, api: ForgeApi): Promise<boolean> {
  if (await api.hasPipelines()) return false;
  const branch = await projects.defaultBranch(repository);
  const commit = branch && (await projects.lookUp(repository, [`refs/heads/${branch}`]));
  return !branch || !commit || (await api.pipeline({ branch, commit })).state === "none";
}

/** A source whose components are all elsewhere may hold only manifests. Only the forge can vouch that nothing builds it. */
export function needsNoPipeline({ project, repository, api }: ProjectForge): boolean {
  const isAlone = componentsOf(project).filter((each) => each.repository === repository).length === 1;
  const insists = "git" in project.source && project.source.deployOn === "pipeline";
  return api !== undefined && hasComponents(project) && repository.name === SOURCE && isAlone && !insists;
}

/** For when the forge cannot be asked: whether the default branch defines no pipeline in the usual place. */
export async function definesNoPipeline(projects: Projects, repository: Repository): Promise<boolean> {
  const lacksAll = async (folder: string): Promise<boolean> =>
    !PIPELINE_FILES.some((path) => existsSync(join(folder, path)));
  return projects.git(repository).readFiles({}, PIPELINE_FILES, lacksAll);
}
