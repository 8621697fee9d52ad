import { NextResponse, type NextRequest } from "next/server";
import { runtime } from "@/lib/server/runtime";
import { cookie, ownPage, sessionCaller, sessionValue, signInAddress } from "./session-cookie";
import { countFailure } from "@/app/api/auth/anonymous";

/** Trades a link's token for a next-auth session, and leads on to a page whose address no longer holds it. */
export async function signInByLink(request: NextRequest, token: string, wanted: string | null): Promise<Response> {
  const { auth } = runtime();
  const caller = auth.byLink(token);
  const page = ownPage(wanted);
  // The link of an earlier start does no harm to someone who is still signed in.
  const admitted = caller ?? (await sessionCaller(request.headers));
  const refusal = !admitted && countFailure(request, token);
  if (refusal) return refusal;
  const response = NextResponse.redirect(new URL(admitted ? page : signInAddress(page, "link"), request.url), 303);
  response.headers.set("cache-control", "no-store");
  if (caller) {
    const { name, options } = cookie("session");
    response.cookies.set(name, await sessionValue(caller), { ...options, maxAge: auth.cookies.seconds });
  }
  return response;
}
