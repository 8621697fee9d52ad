import { encode } from "next-auth/jwt";
import type { Caller } from "@/lib/access/credentials";
import { runtime } from "@/lib/server/runtime";

/** The proxy tells a page its own address in this header. */
export const PAGE_HEADER = "x-offshoot-page";

interface Cookie {
  name: string;
  options: { httpOnly: true; sameSite: "lax"; path: "/"; secure: boolean };
}

export function cookie(purpose: "session" | "csrf" | "callback" | "state" | "verifier" | "nonce"): Cookie {
  const { prefix, secure } = runtime().auth.cookies;
  return { name: `${prefix}.${purpose}`, options: { httpOnly: true, sameSite: "lax", path: "/", secure } };
}

export function sessionValue({ name }: Caller): Promise<string> {
  const { secret, seconds } = runtime().auth.cookies;
  return encode({ token: { name, sub: name }, secret, maxAge: seconds });
}

/** The decrypted content of a request's session cookie. */
export function sessionIn(headers: Pick<Headers, "get">): Promise<Record<string, unknown> | null> {
  return runtime().auth.readSession(headers.get("cookie"));
}

export async function sessionCaller(headers: Pick<Headers, "get">): Promise<Caller | undefined> {
  return runtime().auth.bySession(await sessionIn(headers));
}

/** A path on this server. Browsers read `//host` and `/\host` as another site. */
export function ownPage(wanted: string | null | undefined): string {
  const base = "http://offshoot.invalid";
  const url = wanted?.startsWith("/") && URL.canParse(wanted, base) ? new URL(wanted, base) : undefined;
  return url?.origin === base && !url.pathname.startsWith("//") ? url.href.slice(base.length) : "/";
}

/** `page` is where the caller was going. */
export function signInAddress(page: string, error?: "link"): string {
  const query = new URLSearchParams({ ...(error && { error }), ...(page !== "/" && { callbackUrl: page }) });
  return query.size > 0 ? `/sign-in?${query}` : "/sign-in";
}
