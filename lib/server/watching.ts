import type { Logger } from "pino";
import type { Installation } from "@/lib/environments/context";
import { followCopies } from "@/lib/environments/deploy/copies";
import { indexOver } from "@/lib/environments/indexed";
import { tendEnvironments } from "@/lib/environments/upkeep/tend";
import type { LiveIndex } from "@/lib/live/live-index";
import type { Settings } from "@/lib/projects/config";
import { follow, followEach } from "@/lib/projects/follow";
import type { Projects } from "@/lib/projects/projects";
import { reloadOnChange } from "@/lib/projects/reload";
import { loggable } from "./log";
import { startCleaning } from "./timers/cleaning";
import { keepFresh } from "./timers/refresh";
import { keepSleepRules } from "./timers/sleep";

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
  follow(projects, copies, lifetime, (signal) =>
    followCopies(installation, signal, (error) =>
      log.warn({ error: loggable(error) }, "A copy cannot follow its source"),
    ),
  );
  void keepSleepRules(installation, log, lifetime);
  followEach(projects, lifetime, (project, signal) => void keepFresh(projects, project, log, signal));
  await startCleaning(installation, log, lifetime);
  projects.onChange(() => logReload(projects, log));
  void reloadOnChange(projects, lifetime);
  return installation;
}
