import { decode, encode } from "next-auth/jwt";
import type { Actor } from "@/lib/model/service";
import { runtime } from "@/lib/server/runtime";

export const SESSION_SECONDS = 7 * 24 * 60 * 60;
/** The proxy tells a page its own address in this header. */
export const PAGE_HEADER = "x-offshoot-page";

interface Cookie {
  name: string;
  options: { httpOnly: true; sameSite: "lax"; path: "/" };
}

/** Browsers share cookies between ports, so each server's names are its own. */
export function cookie(purpose: "session" | "csrf" | "callback"): Cookie {
  return {
    name: `${runtime().session.cookiePrefix}.${purpose}`,
    options: { httpOnly: true, sameSite: "lax", path: "/" },
  };
}

export function sessionValue({ name }: Actor): Promise<string> {
  return encode({ token: { name, sub: name }, secret: runtime().session.secret, maxAge: SESSION_SECONDS });
}

export async function sessionActor(jar: {
  get(name: string): { value: string } | undefined;
}): Promise<Actor | undefined> {
  const token = jar.get(cookie("session").name)?.value;
  const session = await decode({ token, secret: runtime().session.secret }).catch(() => null);
  return session?.name ? { name: session.name } : undefined;
}

/** `page` is where the caller was going. */
export function signInAddress(page: string, error?: "link"): string {
  const query = new URLSearchParams({ ...(error && { error }), ...(page !== "/" && { callbackUrl: page }) });
  return query.size > 0 ? `/sign-in?${query}` : "/sign-in";
}
