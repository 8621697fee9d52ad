import type { IncomingMessage } from "node:http";
import { Session } from "@/lib/access/person";
import { mayOpenSite, shareByToken, type GateAuthority } from "./admission";
import { splitCredential, type GateCodes } from "./codes";
import { memberPass } from "./cookies";
import type { GateReply } from "./reply";
import { formatAppAddress, parseAppAddress, type AppAddress } from "./request";
import type { GateSite, GateSites } from "./sites";

export const ENTER_PATH = /^\/enter($|\?)/;

export interface Entrance extends GateAuthority {
  sites: GateSites;
  codes: GateCodes;
  /** The dashboard's. */
  origin: string;
  readSession(cookieHeader: string | null): Promise<Record<string, unknown> | null>;
}

/** `rd` is the name that ingress-nginx gives this parameter. */
export function enterAddress(origin: string, address: AppAddress): string {
  return `${origin}/enter?rd=${encodeURIComponent(formatAppAddress(address))}`;
}

/** Keeps only the groups that open this site, since a cookie and an address have little room. */
async function trimmed(
  entrance: Entrance,
  content: Record<string, unknown>,
  site: GateSite,
): Promise<Record<string, unknown>> {
  const session = Session.safeParse(content).data;
  if (!session) return { name: content.name };
  const without = await entrance.bySession({ ...session, groups: [] });
  if (without && mayOpenSite(without, site)) return { ...session, groups: [] };
  for (const group of session.groups) {
    const caller = await entrance.bySession({ ...session, groups: [group] });
    if (caller && mayOpenSite(caller, site)) return { ...session, groups: [group] };
  }
  return session;
}

/** `GET /enter`, at the dashboard's host: trades the session there for a one-time code, and leads back to the app. */
export async function enterSite(entrance: Entrance, { url = "", headers }: IncomingMessage): Promise<GateReply> {
  const { sites, codes, clock, origin } = entrance;
  const wanted = parseAppAddress(new URLSearchParams(url.replace(/^[^?]*/, "")).get("rd"));
  const site = wanted ? sites.find(wanted) : "unknown";
  if (typeof site === "string") return { page: site };

  // nginx can redirect only to here, so this is how it gets rid of a code or a guest's token once it has the cookie.
  const credential = splitCredential(site.address);
  if (credential?.kind === "share" && !shareByToken(site, credential.value, clock.now()))
    return { page: "share-ended" };
  if (credential) return { redirect: formatAppAddress(credential.rest) };

  const content = await entrance.readSession(headers.cookie ?? null);
  const caller = content && (await entrance.bySession(content));
  if (!caller) return { redirect: `${origin}/sign-in?${new URLSearchParams({ callbackUrl: url })}` };
  if (!mayOpenSite(caller, site)) return { page: "no-access", link: { label: "Go to Offshoot", href: `${origin}/` } };
  const pass = memberPass(site, await trimmed(entrance, content, site), clock.now());
  const address = formatAppAddress(await codes.attach(site.address, pass));
  // Browsers hold a form's redirects to the policy of its page, and the sign-in page allows no other site.
  return /\/sign-in(\?|$)/.test(headers.referer ?? "") ? { page: "opening", next: address } : { redirect: address };
}
