import { destination, levels, pino, stdTimeFunctions, type Logger } from "pino";
import { invalid, toOffshootError } from "@/lib/model/error";
import type { Store } from "@/lib/store/store";

/** JSON lines on standard error. Someone at a terminal sees only warnings and errors. */
export function openLog(): Logger {
  const level = process.env.OFFSHOOT_LOG_LEVEL?.trim().toLowerCase() || (process.stderr.isTTY ? "warn" : "info");
  if (level !== "silent" && !Object.hasOwn(levels.values, level)) {
    throw invalid(
      "bad-log-level",
      `OFFSHOOT_LOG_LEVEL is ${JSON.stringify(level)}, which is not a level.`,
      "Use debug, info, warn, error or silent.",
    );
  }
  return pino(
    { level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    destination({ dest: 2, sync: true }),
  );
}

/** Leaves out the cause of an expected error: the cluster's own words can quote a Secret. */
export function loggable(error: unknown): { code: string; message: string; fix: string; stack?: string } {
  const { class: kind, code, message, fix, cause } = toOffshootError(error);
  return { code, message, fix, stack: kind === "internal" && cause instanceof Error ? cause.stack : undefined };
}

/** A command ends on an error that nothing caught. A server must not, since other people's operations run in it. */
export function logStrayErrors(log: Logger): void {
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    process.removeAllListeners(event);
    process.on(event, (error: unknown) => log.error({ error: loggable(error) }, "An error was not handled"));
  }
}

export function logActivity(store: Store, log: Logger): void {
  store.activity.listen({
    // The line has a `time` of its own.
    added: ({ time, ...entry }) => log.info({ ...entry, startedAt: time }, "Activity"),
    failed: (error) => log.warn({ error: loggable(error) }, "Activity could not be stored"),
  });
}
