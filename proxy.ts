import { NextResponse, type NextRequest } from "next/server";
import { PAGE_HEADER, sessionCaller, signInAddress } from "@/app/api/auth/session-cookie";
import { signInByLink } from "@/app/api/auth/sign-in-link";
import { isOpening, OPENED_HEADER } from "@/app/go/opening";
import { LINK_HEADER, runtime } from "@/lib/server/runtime";

function contentSecurityPolicy(nonce: string): string {
  return [
    "default-src 'self'",
    // React rebuilds server stacks with eval while developing.
    `script-src 'nonce-${nonce}' 'strict-dynamic'${process.env.NODE_ENV === "development" ? " 'unsafe-eval'" : ""}`,
    // Dialogs and notices add style elements that cannot be given a nonce.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

export async function proxy(request: NextRequest): Promise<Response> {
  const { pathname } = request.nextUrl;
  const query = new URLSearchParams(request.nextUrl.search);
  // The query of an environment's link is its application's, which may have a `token` of its own.
  const link = request.headers.get(LINK_HEADER);
  const token = link || runtime().auth.provider ? null : query.get("token");
  query.delete("token");
  const page = link ?? (query.size > 0 ? `${pathname}?${query}` : pathname);

  if (token !== null) return signInByLink(request, token, pathname === "/sign-in" ? query.get("callbackUrl") : page);
  if (pathname !== "/sign-in" && !(await sessionCaller(request.headers))) {
    return NextResponse.redirect(new URL(signInAddress(page), request.url));
  }

  const nonce = btoa(crypto.randomUUID());
  const policy = contentSecurityPolicy(nonce);
  const headers = new Headers(request.headers);
  // Next finds the nonce for its own scripts in the request's policy.
  headers.set("content-security-policy", policy);
  headers.set("x-nonce", nonce);
  headers.set(PAGE_HEADER, page);
  headers.delete(OPENED_HEADER);
  if (link && isOpening(request)) headers.set(OPENED_HEADER, "true");
  return NextResponse.next({ request: { headers }, headers: { "content-security-policy": policy } });
}

// Of /api only sign-in reaches Next, and that needs no session.
export const config = { matcher: "/((?!api/|_next/|__nextjs|icons/).*)" };
