import type { Logger } from "pino";
import { contextFor, type Installation } from "@/lib/operations/context";
import { sleepPass } from "@/lib/controllers/sleep/pass";
import type { LiveIndex } from "@/lib/live/live-index";
import { UNATTENDED } from "@/lib/model/service";
import { delay } from "@/lib/model/waiting";
import { loggable } from "@/lib/service/log";

const EVERY_MS = 10_000;

/** Follows the projects' sleep rules until `lifetime` aborts. */
export async function keepSleepRules(
  installation: Installation & { index: LiveIndex },
  log: Logger,
  lifetime: AbortSignal,
): Promise<void> {
  const { index } = installation;
  const context = contextFor(installation, UNATTENDED, lifetime);
  while (!lifetime.aborted) {
    for (const { command, error } of index.error ? [] : await sleepPass(context, index)) {
      const facts = { type: command.type, environment: command.name, reason: command.request?.reason };
      if (!error) log.info(facts, "A sleep rule was followed");
      else if (!lifetime.aborted) log.warn({ ...facts, error: loggable(error) }, "A sleep rule could not be followed");
    }
    await delay(EVERY_MS, lifetime);
  }
}
