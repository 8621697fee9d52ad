import type { Logger } from "pino";
import { contextFor, type Installation } from "@/lib/operations/context";
import { indexOver } from "@/lib/operations/indexed";
import type { LiveIndex } from "@/lib/live/live-index";
import { UNATTENDED } from "@/lib/model/service";
import type { Settings } from "@/lib/config/config";
import { restartOnChange } from "@/lib/config/follow";
import type { Projects } from "@/lib/config/projects";
import { reloadOnChange } from "@/lib/config/reload";
import { loggable } from "@/lib/service/log";
import { UnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";

/** A slow remote or a large cluster delays the start no longer than this. What is found later joins the list then. */
const UNMANAGED_LOAD_MS = 5000;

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

async function watchUnmanaged(installation: Installation, lifetime: AbortSignal): Promise<void> {
  const inputs = ({ discover, projects }: Settings): unknown => [
    discover,
    projects.map(({ name, source }) => [name, source]),
  ];
  let unmanaged: UnmanagedIndex | undefined;
  let loading: Promise<void> | undefined;
  restartOnChange(installation.projects, inputs, lifetime, (signal) => {
    unmanaged?.withdraw();
    unmanaged = new UnmanagedIndex(contextFor(installation, UNATTENDED, signal), unmanaged?.operations);
    // It rejects only when it is stopped.
    loading = unmanaged.load(UNMANAGED_LOAD_MS).catch(() => undefined);
  });
  await loading;
}

/** Loads the index and offshoot.yaml, and keeps both current until `lifetime` aborts. */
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
  await watchUnmanaged(installation, lifetime);
  projects.onChange(() => logReload(projects, log));
  reloadOnChange(projects, lifetime);
  return installation;
}
