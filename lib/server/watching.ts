import type { Logger } from "pino";
import { contextFor, type Installation, type Watched } from "@/lib/operations/context";
import { clusterField } from "@/lib/operations/clusters";
import { UNATTENDED } from "@/lib/model/service";
import type { Settings } from "@/lib/config/config";
import { restartOnChange } from "@/lib/config/follow";
import type { Projects } from "@/lib/config/projects";
import { reloadOnChange } from "@/lib/config/reload";
import { loggable } from "@/lib/service/log";
import { UnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";

/** A slow remote or a large cluster delays the start no longer than this. What is found later joins the list then. */
const UNMANAGED_LOAD_MS = 5000;

export async function logOutages(member: Watched, log: Logger, lifetime: AbortSignal): Promise<void> {
  const { index } = member;
  for (;;) {
    await index.until(() => index.error !== undefined, lifetime);
    log.warn({ ...clusterField(member), error: loggable(index.error) }, "The connection to the cluster is lost");
    await index.until(() => index.error === undefined, lifetime);
    log.warn(clusterField(member), "The connection to the cluster is back");
  }
}

function logReload({ file, error }: Projects, log: Logger): void {
  if (!error) return log.info({ file }, "The configuration was reloaded");
  const problems = error.problems.map(({ line, message, fix }) => ({ line, message, fix }));
  log.error({ file, error: loggable(error), problems }, "An edit is refused, so the last good configuration stays");
}

export async function watchUnmanaged(installation: Installation, lifetime: AbortSignal): Promise<void> {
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

/** Keeps offshoot.yaml current until `lifetime` aborts. */
export function watchConfig(projects: Projects, log: Logger, lifetime: AbortSignal): void {
  projects.onChange(() => logReload(projects, log));
  reloadOnChange(projects, lifetime);
}
