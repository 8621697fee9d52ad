import { NextResponse, type NextRequest } from "next/server";
import { runtime } from "@/lib/server/runtime";
import { cookie, SESSION_SECONDS, sessionActor, sessionValue, signInAddress } from "./session-cookie";

/** A path on this server. Browsers read `//host` and `/\host` as another site. */
function ownPage(wanted: string | null): string {
  const base = "http://offshoot.invalid";
  const url = wanted?.startsWith("/") && URL.canParse(wanted, base) ? new URL(wanted, base) : undefined;
  return url?.origin === base && !url.pathname.startsWith("//") ? url.pathname + url.search : "/";
}

/** Trades a link's token for a next-auth session, and leads on to a page whose address no longer holds it. */
export async function signInByLink(request: NextRequest, token: string, wanted: string | null): Promise<NextResponse> {
  const actor = runtime().signInByLink(token);
  const page = ownPage(wanted);
  // The link of an earlier start does no harm to someone who is still signed in.
  const admitted = actor ?? (await sessionActor(request.cookies));
  const response = NextResponse.redirect(new URL(admitted ? page : signInAddress(page, "link"), request.url), 303);
  response.headers.set("cache-control", "no-store");
  if (actor) {
    const { name, options } = cookie("session");
    response.cookies.set(name, await sessionValue(actor), { ...options, maxAge: SESSION_SECONDS });
  }
  return response;
}
