import type { Logger } from "pino";
import { enforceExpiry } from "@/lib/controllers/expiry/enforce";
import type { Installation } from "@/lib/operations/context";
import { chatWebhookAddress } from "@/lib/controllers/notices";
import { loggable } from "@/lib/service/log";
import type { Metrics } from "@/lib/server/metrics";

export function startExpiry(installation: Installation, log: Logger, metrics: Metrics, lifetime: AbortSignal): void {
  try {
    chatWebhookAddress(installation);
  } catch (error) {
    log.warn({ error: loggable(error) }, "Owners are not warned through the webhook");
  }
  void enforceExpiry(installation, lifetime, {
    passed: metrics.expiryPassed,
    failed(what) {
      if ("error" in what) return log.warn({ error: loggable(what.error) }, "Expiries could not be looked for");
      const { name: environment, action, problems } = what.item;
      const [{ code, message, fix } = {}] = problems;
      log.warn({ environment, action, error: { code, message, fix } }, "An expiry could not be carried out");
    },
  });
}
