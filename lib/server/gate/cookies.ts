import type { CookiePass, GatePasses, PassHolder } from "@/lib/access/gate-pass";
import { sha256 } from "@/lib/access/tokens";
import { parseDuration } from "@/lib/model/duration";
import type { StoredShare } from "@/lib/store/record";
import { gateCookieName } from "./admission";
import type { GateCodes } from "./codes";
import { formatAppAddress } from "./request";
import type { GateSite, GateSites } from "./sites";

const MEMBER_MS = parseDuration("4h");
/** An older cookie is renewed when a page is loaded, so that it does not run out under a form. */
const RENEW_MS = parseDuration("1h");
/** A guest's cookie opens nothing after its share has ended. It stays a while, so that the guest can be told so. */
const GUEST_NOTICE_MS = parseDuration("1d");
const MOST_SIBLINGS = 20;

function passFor({ audience, address }: GateSite, holder: PassHolder, since: number, until: number): CookiePass {
  return { use: "cookie", audience, host: address.host, holder, since, until };
}

export function memberPass(site: GateSite, session: Record<string, unknown>, now: number): CookiePass {
  return passFor(site, { session }, now, now + MEMBER_MS);
}

export function guestPass(site: GateSite, { id, expiresAt }: StoredShare, now: number): CookiePass {
  return passFor(site, { share: id }, now, Date.parse(expiresAt) + GUEST_NOTICE_MS);
}

export function isDueForRenewal({ holder, since }: CookiePass, now: number): boolean {
  return "session" in holder && now - since > RENEW_MS;
}

/** The value of `Set-Cookie`. It has no `Domain`, so no other host gets to see it. */
export async function gateCookie(passes: GatePasses, site: GateSite, pass: CookiePass, now: number): Promise<string> {
  const attributes = `Path=/; Max-Age=${Math.ceil((pass.until - now) / 1000)}; HttpOnly; SameSite=Lax`;
  return `${gateCookieName(site)}=${await passes.seal(pass)}; ${attributes}${site.address.secure ? "; Secure" : ""}`;
}

/**
 * A script's request to another of the environment's hosts cannot go through a sign-in, so the browser needs a cookie
 * for each beforehand. Gives the addresses that set them, and the pass that says so, unless that has been done.
 */
export async function siblingCookies(
  { sites, codes }: { sites: GateSites; codes: GateCodes },
  { only, address, audience }: GateSite,
  pass: CookiePass,
): Promise<{ pass: CookiePass; addresses: string[] } | undefined> {
  const { hosts = [], paths } = only?.routes ?? {};
  const named = hosts.filter((host) => !host.startsWith("*"));
  const siblings = sha256(String(named)).slice(0, 12);
  if (pass.siblings === siblings || named.every((host) => host === address.host)) return undefined;
  const others = named
    .filter((host) => host !== address.host)
    .map((host) => ({ ...address, host, target: paths?.[host]?.[0] ?? "/" }))
    .filter((other) => (sites.find(other) as Partial<GateSite>).audience === audience)
    .slice(0, MOST_SIBLINGS);
  const coded = await Promise.all(others.map((other) => codes.attach(other, { ...pass, host: other.host, siblings })));
  return { pass: { ...pass, siblings }, addresses: coded.map(formatAppAddress) };
}
