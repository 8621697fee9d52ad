import type { CookiePass } from "@/lib/access/gate-pass";
import { isLive, type RecordHead } from "@/lib/store/record";
import { ANYBODY, judgeAdmission, shareByToken } from "./admission";
import { splitCredential } from "./codes";
import { gateCookie, guestPass, isDueForRenewal, siblingCookies } from "./cookies";
import { enterAddress, type Entrance } from "./enter";
import type { GateReply } from "./reply";
import { cookieIn, formatAppAddress, isNavigation, wantsPage, type GateRequest } from "./request";
import type { GateSite } from "./sites";
import type { Waking } from "./waking";

/** Less than each controller waits for an answer by default: 30 s, 60 s and 10 s. */
const HOLD_MS = { traefik: 25_000, nginx: 55_000, envoy: 8000 };
const DISMISSAL_COOKIE = "offshoot-open-anyway";

/** Trades the code or the guest's token in an address for a cookie, and leads on to the address without it. */
async function redeem(gate: Entrance, site: GateSite): Promise<GateReply | undefined> {
  const credential = splitCredential(site.address);
  if (!credential) return undefined;
  const { kind, value, rest } = credential;
  const now = gate.clock.now();
  const share = kind === "share" ? shareByToken(site, value, now) : undefined;
  if (kind === "share" && !share) return { page: "share-ended" };
  const pass = share ? guestPass(site, share, now) : await gate.codes.redeem(value, site);
  const cookie = pass && (await gateCookie(gate.passes, site, pass, now));
  // A sibling host's code is fetched in the background, and has nowhere to go on to.
  return { redirect: pass?.siblings ? undefined : formatAppAddress(rest), cookie };
}

/** What a browser that is loading a page has to do first, if anything. */
async function upkeep(
  gate: Entrance,
  request: GateRequest,
  site: GateSite,
  pass: CookiePass,
): Promise<GateReply | undefined> {
  const now = gate.clock.now();
  if (isDueForRenewal(pass, now)) return { redirect: enterAddress(gate.origin, site.address) };
  const due = request.controller === "nginx" ? undefined : await siblingCookies(gate, site, pass);
  return due && { page: "opening", fetches: due.addresses, cookie: await gateCookie(gate.passes, site, due.pass, now) };
}

/**
 * Traefik chose the pods before it asked, when there were none, so a request that was held has to be made again.
 * A WebSocket follows no redirect, nor does curl unless it is told to.
 */
function afterHold({ controller, headers }: GateRequest, { address }: GateSite): GateReply {
  if (controller !== "traefik") return "admit";
  if (headers["sec-websocket-key"] || headers["user-agent"]?.startsWith("curl/"))
    return { page: "waking", retryAfter: 1 };
  return { redirect: formatAppAddress(address), keepsMethod: true };
}

/** For a request that is admitted: whether the application can take it. `isMember` may be led to the dashboard. */
async function reach(
  { waking, origin }: { waking: Waking; origin: string },
  request: GateRequest,
  site: GateSite,
  { name, revision, isMember }: Pick<RecordHead, "name" | "revision"> & { isMember: boolean },
): Promise<GateReply> {
  const showsPages = wantsPage(request) && request.controller !== "nginx";
  const isHeld = !showsPages && waking.availability(name) === "starting";
  if (isHeld) await waking.hold(name, HOLD_MS[request.controller]);
  const availability = waking.availability(name);
  if (availability === "starting" || (availability === "settling" && showsPages))
    return { page: "waking", retryAfter: 5 };
  if (availability === "failed")
    return { page: "failed", ...(isMember && { link: { label: "See why", href: `${origin}/environments/${name}` } }) };
  if (availability === "degraded" && showsPages && cookieIn(request, DISMISSAL_COOKIE) !== `${name}.${revision}`)
    return { page: "degraded", dismissal: `${DISMISSAL_COOKIE}=${name}.${revision}` };
  return isHeld ? afterHold(request, site) : "admit";
}

/** The gate's answer to an ingress controller. Only a one-time code makes it wait for the cluster. */
export async function answerGate(gate: Entrance, request: GateRequest): Promise<GateReply> {
  const site = gate.sites.find(request);
  if (typeof site === "string") return { page: site };
  const { only, member, address } = site;
  if (only && !isLive(only)) return { page: "gone" };
  const redeemed = await redeem(gate, site);
  if (redeemed) return redeemed;

  const verdict = await judgeAdmission(gate, request, site);
  if ("unnoticed" in verdict) return "admit";
  if ("refusal" in verdict) {
    const href = enterAddress(gate.origin, address);
    const { refusal: page } = verdict;
    // Behind nginx, a member who once used a guest's link has no other way to the sign-in.
    const signsIn = page === "sign-in" || (page === "share-ended" && request.controller === "nginx");
    if (signsIn && wantsPage(request)) return { redirect: href };
    return page === "share-ended" ? { page, link: { label: "Sign in instead", href } } : { page };
  }

  const { visitor, pass } = verdict;
  const first = pass && wantsPage(request) && isNavigation(request) && (await upkeep(gate, request, site, pass));
  if (first || !only || !member) return first || "admit";
  const { name, revision } = only;
  const { waking } = member;
  member.noteUse(name);
  waking.wake(name, visitor);
  if (visitor === ANYBODY && !wantsPage(request) && waking.mayCallItself(name)) return "admit";
  return reach({ waking, origin: gate.origin }, request, site, {
    name,
    revision,
    isMember: pass !== undefined && "session" in pass.holder,
  });
}
