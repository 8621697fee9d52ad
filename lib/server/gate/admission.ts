import type { Caller } from "@/lib/access/credentials";
import { GATE_TOKEN_HEADER, GUEST_TOKEN_PREFIX, type CookiePass, type GatePasses } from "@/lib/access/gate-pass";
import { sha256, TOKEN_SHAPE } from "@/lib/access/tokens";
import type { Projects } from "@/lib/config/projects";
import { may } from "@/lib/model/access";
import type { Actor, Clock } from "@/lib/model/service";
import type { RecordHead, StoredShare } from "@/lib/store/record";
import { cookieIn, isNavigation, unambiguousPath, type GateRequest } from "./request";
import { hasHost, type GateSite } from "./sites";

export interface GateAuthority {
  passes: GatePasses;
  projects: Pick<Projects, "find">;
  clock: Clock;
  bySession(content: unknown): Promise<Caller | undefined>;
}

export type GateVerdict =
  /** `pass` is set if a cookie admitted them. */
  | { visitor: Actor; pass?: CookiePass }
  /** Passed on as it is, without counting as use or waking anything. */
  | { unnoticed: true }
  | { refusal: "sign-in" | "share-ended" | "bad-token" | "api-token" };

/** Whoever is admitted because the path or the project is public. */
export const ANYBODY: Actor = { name: "visitor" };
/** With one of these, many frameworks would treat a preflight as another method. */
const methodOverrides = ["x-http-method-override", "x-http-method", "x-method-override"];

/** `__Host-` keeps an environment on a sibling host from planting one. Environments may share a host, hence the name. */
export function gateCookieName({ only, address }: GateSite): string {
  return `${address.secure ? "__Host-" : ""}offshoot-gate${only ? `.${only.name}` : ""}`;
}

function standingShare(
  { only }: GateSite,
  now: number,
  fits: (share: StoredShare) => boolean,
): StoredShare | undefined {
  return only?.shares?.find((share) => fits(share) && Date.parse(share.expiresAt) > now);
}

export function shareByToken(site: GateSite, token: string, now: number): StoredShare | undefined {
  const hash = sha256(token);
  return standingShare(site, now, (share) => share.sha256 === hash);
}

export function mayOpenSite({ rights }: Pick<Caller, "rights">, { environments }: GateSite): boolean {
  return environments.every((head) => may(rights, "read", head));
}

const guest = ({ id }: StoredShare): Actor => ({ name: `guest:${id}` });

function isPublic({ projects }: GateAuthority, head: RecordHead, { target }: GateRequest): boolean {
  const { access, publicPaths = [] } = projects.find(head.project ?? "") ?? {};
  if (access === "public") return true;
  const path = publicPaths.length > 0 ? unambiguousPath(target) : undefined;
  return publicPaths.some((open) => path === open || path?.startsWith(open.replace(/\/?$/, "/")));
}

/** Where the page that made the request is, as far as its `Origin` says. */
function initiatorOf({ headers, host }: GateRequest, { only }: GateSite): "self" | "sibling" | "foreign" {
  const { origin } = headers;
  if (origin === undefined || headers["sec-fetch-site"] === "same-origin") return "self";
  const from = /^https?:\/\/([\w.-]+)(:\d+)?$/.exec(origin)?.[1];
  return from === host ? "self" : from && only && hasHost(only, from) ? "sibling" : "foreign";
}

/** A browser sends no cookie with a preflight, and only the application can answer one. */
function isOwnPreflight(request: GateRequest, site: GateSite): boolean {
  const { method, headers } = request;
  if (method !== "OPTIONS" || !headers["access-control-request-method"]) return false;
  return initiatorOf(request, site) === "sibling" && !methodOverrides.some((name) => name in headers);
}

async function byCookie(authority: GateAuthority, request: GateRequest, site: GateSite): Promise<GateVerdict> {
  const now = authority.clock.now();
  const text = cookieIn(request, gateCookieName(site));
  const pass = text && (await authority.passes.open(text, { use: "cookie", audience: site.audience, now }));
  // Environments are of one site, so `SameSite` lets the scripts of one use a visitor's cookie for another.
  const isBorrowed = initiatorOf(request, site) === "foreign" && !isNavigation(request);
  if (!pass || pass.host !== request.host || isBorrowed) return { refusal: "sign-in" };
  const { holder } = pass;
  if ("share" in holder) {
    const share = standingShare(site, now, ({ id }) => id === holder.share);
    return share ? { visitor: guest(share), pass } : { refusal: "share-ended" };
  }
  const caller = await authority.bySession(holder.session);
  return caller && mayOpenSite(caller, site) ? { visitor: { name: caller.name }, pass } : { refusal: "sign-in" };
}

/** Whether a request may go on to the application. */
export async function judgeAdmission(
  authority: GateAuthority,
  request: GateRequest,
  site: GateSite,
): Promise<GateVerdict> {
  const { [GATE_TOKEN_HEADER]: sent = "", authorization = "" } = request.headers;
  const token = String(sent);
  // Even where anybody may enter, since the branch's code would get to see it.
  if (TOKEN_SHAPE.test(token) || TOKEN_SHAPE.test(authorization.replace(/^Bearer +/i, "")))
    return { refusal: "api-token" };
  if (token) {
    const now = authority.clock.now();
    const share = shareByToken(site, token, now);
    if (share) return { visitor: guest(share) };
    // It may be another environment's, and this one's code would get to see it.
    if (token.startsWith(GUEST_TOKEN_PREFIX)) return { refusal: "bad-token" };
    const passes = await site.member?.checkPasses();
    if (await passes?.open(token, { use: "check", audience: site.audience, now })) return { unnoticed: true };
  }
  const verdict = await byCookie(authority, request, site);
  if ("visitor" in verdict) return verdict;
  if (site.environments.every((head) => isPublic(authority, head, request))) return { visitor: ANYBODY };
  if (isOwnPreflight(request, site)) return { unnoticed: true };
  return token ? { refusal: "bad-token" } : verdict;
}
