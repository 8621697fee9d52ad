import { OffshootError } from "@/lib/model/error";

/** OFFSHOOT_URL, the address at which people and forges reach the server, with no slash at its end. */
export function publicAddress(): string | undefined {
  const text = process.env.OFFSHOOT_URL?.trim();
  if (!text) return undefined;
  if (/^https?:\/\/[^\s@?#]+$/i.test(text) && URL.canParse(text)) return new URL(text).href.replace(/\/+$/, "");
  throw new OffshootError({
    class: "invalid",
    code: "bad-public-url",
    message: "OFFSHOOT_URL is not a plain web address.",
    fix: "Write it like https://offshoot.example.com, or unset it.",
  });
}

/** The link to give to people, which stays the same whatever state the environment is in. */
export function shareLink(environment: string): string | undefined {
  const address = publicAddress();
  return address && `${address}/go/${environment}`;
}

export function webhookAddress(project: string): string {
  return `${publicAddress() ?? ""}/api/v1/webhooks/${project}`;
}
