import type { Context } from "@/lib/operations/context";
import { OffshootError } from "@/lib/model/error";
import { withTimeout } from "@/lib/model/waiting";

const TIMEOUT_MS = 10_000;

/** Slack reads `<…>` as a link or a mention. Mattermost takes the same payload and reads a bare `@channel` as one. */
function escaped(text: string): string {
  return text
    .replace(/[\p{Cc}\u2028\u2029]+/gu, " ")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/(?<![\p{L}\p{N}])@/gu, "@\u200b");
}

/** The webhook's address, if one is configured. */
export function chatWebhookAddress({ projects }: Pick<Context, "projects">): string | undefined {
  const { webhookEnv } = projects.expiry;
  if (webhookEnv === undefined) return undefined;
  const address = process.env[webhookEnv]?.trim() ?? "";
  if (/^https?:\/\/[^@/\s]+(\/\S*)?$/i.test(address) && URL.canParse(address)) return address;
  throw new OffshootError({
    class: "invalid",
    code: "bad-webhook",
    message: `${webhookEnv}, which expiry.webhookEnv names, ${address ? "is not an https:// address" : "is not set"}.`,
    fix: "Set it to the incoming webhook's address, with no user or password, or remove expiry.webhookEnv.",
  });
}

/** Posts plain text in the shape that Slack's incoming webhooks take. The address is a secret, and is in no error. */
export async function sendNotice(context: Pick<Context, "projects" | "signal">, lines: string[]): Promise<void> {
  const address = chatWebhookAddress(context);
  if (address === undefined) return;
  const fault = await fetch(address, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ text: lines.map(escaped).join("\n"), mrkdwn: false, unfurl_links: false }),
    redirect: "manual",
    signal: withTimeout(TIMEOUT_MS, context.signal),
  }).then(
    async (response) => {
      await response.body?.cancel().catch(() => undefined);
      return response.ok ? undefined : `answered ${response.status}`;
    },
    (error: Error) => (error.name === "TimeoutError" ? "did not answer in time" : "could not be reached"),
  );
  if (fault === undefined) return;
  throw new OffshootError({
    class: "unavailable",
    code: "webhook-failed",
    message: `The outgoing webhook ${fault}.`,
    fix: `Check the address in ${context.projects.expiry.webhookEnv}. The message is tried again later.`,
  });
}
