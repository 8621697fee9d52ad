import type { Logger } from "pino";
import { contextFor, type Installation } from "@/lib/operations/context";
import { followCopies } from "@/lib/operations/deploy/copies";
import { indexOver } from "@/lib/operations/indexed";
import { followProjectLabels } from "@/lib/controllers/project-labels";
import { tendEnvironments } from "@/lib/controllers/reconcile-rollouts";
import type { LiveIndex } from "@/lib/live/live-index";
import { UNATTENDED } from "@/lib/model/service";
import type { Settings } from "@/lib/config/config";
import { restartOnChange, followEach } from "@/lib/config/follow";
import type { Projects } from "@/lib/config/projects";
import { reloadOnChange } from "@/lib/config/reload";
import { loggable } from "@/lib/service/log";
import { startCleaning } from "@/lib/server/timers/cleaning";
import { keepFresh } from "@/lib/server/timers/refresh";
import { keepSleepRules } from "@/lib/server/timers/sleep";

async function logOutages(index: LiveIndex, log: Logger, lifetime: AbortSignal): Promise<void> {
  for (;;) {
    await index.until(() => index.error !== undefined, lifetime);
    log.warn({ error: loggable(index.error) }, "The connection to the cluster is lost");
    await index.until(() => index.error === undefined, lifetime);
    log.warn("The connection to the cluster is back");
  }
}

function logReload({ file, error }: Projects, log: Logger): void {
  if (!error) return log.info({ file }, "The configuration was reloaded");
  const problems = error.problems.map(({ line, message, fix }) => ({ line, message, fix }));
  log.error({ file, error: loggable(error), problems }, "An edit is refused, so the last good configuration stays");
}

/** Loads the index, and starts what a server does by itself until `lifetime` aborts. */
export async function startWatching(
  opened: Installation,
  log: Logger,
  lifetime: AbortSignal,
): Promise<Installation & { index: LiveIndex }> {
  const { projects } = opened;
  const index = indexOver(opened, { resumes: true });
  lifetime.addEventListener("abort", () => index.stop());
  index.start();
  await index.ready();
  if (!index.loaded && index.error) throw index.error;

  const installation = { ...opened, index, served: true };
  logOutages(index, log, lifetime).catch(() => undefined);
  tendEnvironments(installation, lifetime, (error) => {
    if (!lifetime.aborted) log.warn({ error: loggable(error) }, "An environment could not be tended");
  });
  const copies = (settings: Settings): unknown => settings.projects.map(({ name, copy }) => ({ name, copy }));
  restartOnChange(projects, copies, lifetime, (signal) =>
    followCopies(installation, signal, (error) =>
      log.warn({ error: loggable(error) }, "A copy cannot follow its source"),
    ),
  );
  followProjectLabels(contextFor(installation, UNATTENDED, lifetime), (error) => {
    if (!lifetime.aborted)
      log.warn({ error: loggable(error) }, "An environment could not be given its project's labels");
  });
  void keepSleepRules(installation, log, lifetime);
  followEach(projects, lifetime, (project, signal) => void keepFresh(projects, project, log, signal));
  await startCleaning(installation, log, lifetime);
  projects.onChange(() => logReload(projects, log));
  reloadOnChange(projects, lifetime);
  return installation;
}
