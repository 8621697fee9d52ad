import type { Logger } from "pino";
import { resumeBulks } from "@/lib/controllers/bulk/resume";
import { UnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";
import { contextFor, type Installation } from "@/lib/operations/context";
import { UNATTENDED } from "@/lib/model/service";
import type { Settings } from "@/lib/config/config";
import { restartOnChange } from "@/lib/config/follow";
import { loggable } from "@/lib/service/log";

/** A slow remote or a large cluster delays the start no longer than this. What is found later joins the list then. */
const LOAD_MS = 5000;

/** Watches other tools' environments, and takes up bulk actions that lost their server. */
export async function startCleaning(installation: Installation, log: Logger, lifetime: AbortSignal): Promise<void> {
  const context = contextFor(installation, UNATTENDED, lifetime);
  resumeBulks(context, (error) => log.warn({ error: loggable(error) }, "A bulk action could not be taken up"));
  let survey: UnmanagedIndex | undefined;
  const surveyed = ({ discover, projects }: Settings): unknown => [
    discover,
    projects.map(({ name, source }) => [name, source]),
  ];
  let loading: Promise<void> | undefined;
  restartOnChange(installation.projects, surveyed, lifetime, (signal) => {
    survey?.withdraw();
    survey = new UnmanagedIndex(contextFor(installation, context.actor, signal), survey?.operations);
    // It rejects only when it is stopped.
    loading = survey.load(LOAD_MS).catch(() => undefined);
  });
  await loading;
}
