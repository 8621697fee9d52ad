import { decode, encode } from "next-auth/jwt";
import type { Caller } from "@/lib/access/credentials";
import { runtime } from "@/lib/server/runtime";

/** The proxy tells a page its own address in this header. */
export const PAGE_HEADER = "x-offshoot-page";

interface Cookie {
  name: string;
  options: { httpOnly: true; sameSite: "lax"; path: "/"; secure: boolean };
}

interface Jar {
  get(name: string): { value: string } | undefined;
}

export function cookie(purpose: "session" | "csrf" | "callback" | "state" | "verifier" | "nonce"): Cookie {
  const { prefix, secure } = runtime().doorway.cookies;
  return { name: `${prefix}.${purpose}`, options: { httpOnly: true, sameSite: "lax", path: "/", secure } };
}

export function sessionValue({ name }: Caller): Promise<string> {
  const { secret, seconds } = runtime().doorway.cookies;
  return encode({ token: { name, sub: name }, secret, maxAge: seconds });
}

/** The content of the session's cookie, which next-auth cuts into numbered parts when it is long. */
export function sessionIn(jar: Jar): Promise<Record<string, unknown> | null> {
  const { name } = cookie("session");
  const token = jar.get(name)?.value ?? [0, 1, 2, 3].map((part) => jar.get(`${name}.${part}`)?.value ?? "").join("");
  return decode({ token, secret: runtime().doorway.cookies.secret }).catch(() => null);
}

export async function sessionCaller(jar: Jar): Promise<Caller | undefined> {
  return runtime().doorway.bySession(await sessionIn(jar));
}

/** A path on this server. Browsers read `//host` and `/\host` as another site. */
export function ownPage(wanted: string | null | undefined): string {
  const base = "http://offshoot.invalid";
  const url = wanted?.startsWith("/") && URL.canParse(wanted, base) ? new URL(wanted, base) : undefined;
  return url?.origin === base && !url.pathname.startsWith("//") ? url.pathname + url.search : "/";
}

/** `page` is where the caller was going. */
export function signInAddress(page: string, error?: "link"): string {
  const query = new URLSearchParams({ ...(error && { error }), ...(page !== "/" && { callbackUrl: page }) });
  return query.size > 0 ? `/sign-in?${query}` : "/sign-in";
}
