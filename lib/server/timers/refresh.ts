import type { Logger } from "pino";
import { delay } from "@/lib/model/waiting";
import type { Project } from "@/lib/config/project";
import type { Projects } from "@/lib/config/projects";
import { loggable } from "@/lib/service/log";

const EVERY_MS = 30_000;

/** Keeps the newest commit of a project's branches known. A remote that stays away is logged once. */
export async function keepFresh(
  projects: Projects,
  project: Project,
  log: Logger,
  lifetime: AbortSignal,
): Promise<void> {
  let failing = false;
  while (!lifetime.aborted) {
    try {
      await projects.refresh(project);
      if (failing) log.info({ project: project.name }, "A project's branches can be read again");
      failing = false;
    } catch (error) {
      if (!failing && !lifetime.aborted) {
        log.warn({ project: project.name, error: loggable(error) }, "A project's branches cannot be read");
      }
      failing = true;
    }
    await delay(EVERY_MS, lifetime);
  }
}
